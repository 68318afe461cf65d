import type { AnyNode } from 'acorn';
import { argumentsOf, isKey, literalKey, spell, toChain, type Chain } from './chain';
import { isObject, type Path } from './path';
import type { Expression } from './template';

/** Which item a field is read from: `$json`, `$('A').item`, `$node.A`, or `first()` or `last()`. */
export type Source =
	| { item: 'own' }
	| { item: 'paired' | 'sameIndex'; node: string }
	| { item: 'first' | 'last'; node?: string };

/** How the code copes when a field is missing: by comparing it, by a branch, or by `??`. */
export type Guard = 'comparison' | 'branch' | 'fallback';

export interface FieldReference {
	readonly source: Source;
	/** Empty for the whole row. */
	readonly path: Path;
	/** The path goes on with a computed key, as in `$json[$vars.column]`. */
	readonly isComputed: boolean;
	readonly guard?: Guard;
}

/** What an expression reads, as far as its syntax tells. */
export interface Reads {
	readonly references: FieldReference[];
	/** The variables that it uses and does not declare. */
	readonly names: string[];
	/** Each of its chains, as `spell` gives it. */
	readonly chains: string[];
	/** It chooses between values, so it may give text although its fields are missing, or none. */
	readonly hasBranch: boolean;
	/** It reads something of the row that `references` does not describe. */
	readonly readsMore: boolean;
}

export const isPerRow = ({ source }: FieldReference) =>
	source.item !== 'first' && source.item !== 'last';

export const dependsOnRow = ({ references, readsMore, names }: Reads) =>
	readsMore || references.some(isPerRow) || names.includes('$itemIndex');

/** How each source is spelt, and after how many steps its fields start. */
const SOURCES: Array<[RegExp, Source['item'], number]> = [
	[/^\$json\b/, 'own', 0],
	[/^\$input\.item\.json\b/, 'own', 2],
	[/^\$\(text\)\.item\.json\b/, 'paired', 3],
	[/^\$node\.[\w$]+\.json\b/, 'sameIndex', 2],
	[/^\$input\.first\(\)\.json\b/, 'first', 3],
	[/^\$input\.last\(\)\.json\b/, 'last', 3],
	[/^\$\(text\)\.first\(\)\.json\b/, 'first', 4],
	[/^\$\(text\)\.last\(\)\.json\b/, 'last', 4],
];
const OTHER_ROW_DATA =
	/^\$(?:binary|data|item|input\.item|node|parameter|evaluateExpression|fromAI)\b|^\$\(.*?\)\.(?:item|pairedItem)\b/;
const ALL_ITEMS = /^\$(?:\(|input\b|items\b)/;
const BRANCHING_CALL = /^\$if(?:Empty)?\(|\.(?:compact|filter|isEmpty|isNotEmpty)\(/;
const COMPARISON = /^(?:[=!]==?|[<>]=?|!)$/;

export function toReference(chain: Chain, guard?: Guard): FieldReference | undefined {
	const spelling = spell(chain);
	const [, item, start] = SOURCES.find(([pattern]) => pattern.test(spelling)) ?? [];
	if (!item) return undefined;
	const [first] = chain.steps;
	const node = item === 'sameIndex' ? first : literalKey(argumentsOf(first)?.[0]);

	const steps = chain.steps.slice(start);
	const next = steps.find((step) => !isKey(step));
	const keys = (next ? steps.slice(0, steps.indexOf(next)) : steps) as Path;
	const isMethodCall = argumentsOf(next) !== undefined;
	return {
		source: { item, node } as Source,
		path: isMethodCall ? keys.slice(0, -1) : keys,
		isComputed: next !== undefined && !isMethodCall,
		guard,
	};
}

const isNode = (value: unknown): value is AnyNode => isObject(value) && 'type' in value;

/** The guard that a node puts on its child in `part`. */
function guardOf(node: AnyNode, part: string): Guard | undefined {
	switch (node.type) {
		case 'LogicalExpression':
			return node.operator === '??' && part === 'left' ? 'fallback' : 'branch';
		case 'ConditionalExpression':
		case 'BlockStatement':
			return 'branch';
		case 'UnaryExpression':
		case 'BinaryExpression':
			if (node.operator === 'typeof') return 'branch';
			return COMPARISON.test(node.operator) ? 'comparison' : undefined;
		default:
			return undefined;
	}
}

/** The parts of a node in which a name is declared, and those in which it is no variable. */
const DECLARING_PARTS = new Set(['id', 'params', 'param']);
const isLabel = (node: AnyNode, part: string) =>
	part === 'label' || (part === 'key' && 'computed' in node && !node.computed);

export function findReads({ syntax }: Pick<Expression, 'syntax'>): Reads {
	const references: FieldReference[] = [];
	const chains: string[] = [];
	const used = new Set<string>();
	const declared = new Set(['arguments']);
	let hasBranch = false;
	let readsMore = syntax === undefined;

	function visit(node: AnyNode, outer: Guard | undefined, names: Set<string>): void {
		const guarded = (inner: Guard | undefined) => {
			hasBranch ||= inner === 'branch' || inner === 'fallback';
			return !inner || (outer && inner !== 'fallback' && outer !== 'comparison') ? outer : inner;
		};
		const chain = toChain(node);
		const { root, steps } = chain;
		const spelling = spell(chain);
		const guard = guarded(BRANCHING_CALL.test(spelling) ? 'branch' : undefined);

		const reference = toReference(chain, guard);
		if (reference) references.push(reference);
		else readsMore ||= OTHER_ROW_DATA.test(spelling);
		chains.push(spelling);
		if (root.type === 'Identifier') names.add(root.name);
		if (root.type === 'NewExpression' && root.arguments.length === 0) {
			chains.push(`${spell(toChain(root.callee))}()`);
		}

		for (const step of steps) {
			if (isKey(step)) continue;
			for (const child of 'key' in step ? [step.key] : step.args) visit(child, guard, used);
		}
		for (const [part, value] of Object.entries(root)) {
			if (isLabel(root, part)) continue;
			const isAssigned = root.type === 'AssignmentExpression' && part === 'left';
			const inner = root.type === 'AssignmentPattern' && part === 'right' ? used : names;
			for (const child of [value].flat().filter(isNode)) {
				const into = isAssigned || DECLARING_PARTS.has(part) ? declared : inner;
				visit(child, guarded(guardOf(root, part)) ?? guard, into);
			}
		}
	}

	if (syntax) visit(syntax, undefined, used);
	readsMore ||= used.has('$itemIndex') && chains.some((chain) => ALL_ITEMS.test(chain));
	const names = [...used].filter((name) => !declared.has(name));
	return { references, names, chains, hasBranch, readsMore };
}
