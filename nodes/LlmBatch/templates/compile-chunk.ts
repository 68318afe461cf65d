import type { AnyNode } from 'acorn';
import type { IExecuteFunctions } from 'n8n-workflow';
import { argumentsOf, isKey, spell, toChain, type Step } from './chain';
import type { Path } from './path';
import { ASK_N8N, isOrdinaryKey, isPlainData, readPlainData } from './plain-data';
import { evaluate, type Chunk } from './template';

/** Gives a chunk's value for one row as plain data, or `ASK_N8N`. */
export type ChunkReader = (itemIndex: number) => unknown;

const SAME_FOR_EVERY_ROW =
	/^(?:\$vars|\$env|\$workflow|\$\(text\)\.(?:first|last)\(\))(?:\.[\w$]*)*$/;

const isPlainPath = (steps: Step[]): steps is Path =>
	steps.every((step) => isKey(step) && isOrdinaryKey(String(step)));

export function isSameForEveryRow(chunk: Chunk): boolean {
	if (chunk.type === 'text') return true;
	return chunk.syntax !== undefined && SAME_FOR_EVERY_ROW.test(spell(toChain(chunk.syntax)));
}

/** A reader that does without n8n's evaluator on each row, if the chunk is simple enough. */
export function compileChunk(context: IExecuteFunctions, chunk: Chunk): ChunkReader | undefined {
	if (chunk.type === 'text') return () => chunk.source;
	if (!isSameForEveryRow(chunk)) {
		const { syntax } = chunk;
		return syntax && (compileField(context, syntax) ?? compileStringify(context, syntax));
	}

	let known: { value: unknown } | undefined;
	return (itemIndex) => {
		if (!known) {
			const value = evaluate(context, chunk.source, itemIndex);
			known = { value: isPlainData(value) ? value : ASK_N8N };
		}
		return known.value;
	};
}

function compileField(context: IExecuteFunctions, syntax: AnyNode): ChunkReader | undefined {
	const { root, steps } = toChain(syntax);
	if (root.type !== 'Identifier' || root.name !== '$json' || !isPlainPath(steps)) return undefined;
	const items = context.getInputData();
	return (itemIndex) => {
		const item = items[itemIndex];
		return item ? readPlainData(item.json, steps) : ASK_N8N;
	};
}

/** Takes `JSON.stringify(field)` and `JSON.stringify(field, null, 2)`. */
function compileStringify(context: IExecuteFunctions, syntax: AnyNode): ChunkReader | undefined {
	const chain = toChain(syntax);
	if (spell(chain) !== 'JSON.stringify(…)') return undefined;
	const [field, ...rest] = argumentsOf(chain.steps[1])!;
	const [replacer = null, indent = 0] = rest.map((node) => node.type === 'Literal' && node.value);
	const read = compileField(context, field!);
	if (!read || replacer !== null || typeof indent !== 'number' || rest.length > 2) return undefined;
	return (itemIndex) => {
		const value = read(itemIndex);
		return value === ASK_N8N ? value : JSON.stringify(value, null, indent);
	};
}
