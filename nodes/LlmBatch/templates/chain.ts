import type { AnyNode } from 'acorn';
import type { Path } from './path';

/** A literal key, a call with its arguments, or a key that is computed. */
export type Step = Path[number] | { args: AnyNode[] } | { key: AnyNode };

/** Code such as `$('Rows').item.json.tags[0].trim()`, from left to right. `?.` counts as `.`. */
export interface Chain {
	root: AnyNode;
	steps: Step[];
}

export function toChain(node: AnyNode): Chain {
	if (node.type === 'ChainExpression') return toChain(node.expression);
	if (node.type !== 'CallExpression' && node.type !== 'MemberExpression') {
		return { root: node, steps: [] };
	}
	const isCall = node.type === 'CallExpression';
	const chain = toChain(isCall ? node.callee : node.object);
	if (isCall) chain.steps.push({ args: node.arguments });
	else if (!node.computed && 'name' in node.property) chain.steps.push(node.property.name);
	else chain.steps.push(literalKey(node.property) ?? { key: node.property });
	return chain;
}

export function literalKey(node: AnyNode | undefined): Path[number] | undefined {
	if (node?.type !== 'Literal') return undefined;
	const { value } = node;
	return typeof value === 'string' || Number.isSafeInteger(value) ? (value as string) : undefined;
}

export const isKey = (step: Step) => typeof step !== 'object';

export const argumentsOf = (step: Step | undefined) =>
	typeof step === 'object' && 'args' in step ? step.args : undefined;

/**
 * The chain in one spelling, whatever its spaces, quotes and `?.`. Arguments become `(text)` for
 * one literal and `(…)` for any other, as in `$(text).item.json.tags.0.trim()`.
 */
export function spell({ root, steps }: Chain): string {
	const spelt = steps.map((step) => {
		if (isKey(step)) return `.${String(step).replace(/[^\w$]/g, '_')}`;
		if ('key' in step) return '[…]';
		if (step.args.length === 0) return '()';
		return step.args.length === 1 && typeof literalKey(step.args[0]) === 'string'
			? '(text)'
			: '(…)';
	});
	return (root.type === 'Identifier' ? root.name : '…') + spelt.join('');
}
