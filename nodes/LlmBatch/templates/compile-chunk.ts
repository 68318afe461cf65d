import type { IExecuteFunctions } from 'n8n-workflow';
import { QUOTED, readPath, SPACE } from './path';
import { ASK_N8N, isOrdinaryKey, isPlainData, readPlainData } from './plain-data';
import { evaluateChunks, type Chunk } from './template';

/** Gives a chunk's value for one row as plain data, or `ASK_N8N`. */
export type ChunkReader = (itemIndex: number) => unknown;

const ROW = new RegExp(String.raw`^${SPACE}\$json`);
const STRINGIFY = new RegExp(
	String.raw`^${SPACE}JSON\.stringify\(([^]*?)(?:,${SPACE}null,${SPACE}(\d))?\)${SPACE}$`,
);
const SAME_FOR_EVERY_ROW = new RegExp(
	String.raw`^${SPACE}(?:\$vars|\$env|\$workflow|\$\((?:${QUOTED})\)\.(?:first|last)\(\))`,
);
const NOTHING = new RegExp(`^${SPACE}$`);

/** The path after `root`, if the code holds nothing else. */
function wholePath(root: RegExp, code: string) {
	const start = root.exec(code)?.[0].length;
	if (start === undefined) return undefined;
	const { path, rest } = readPath(code, start);
	return NOTHING.test(rest) && path.every((key) => isOrdinaryKey(String(key))) ? path : undefined;
}

export function isSameForEveryRow(chunk: Chunk): boolean {
	return chunk.type === 'text' || wholePath(SAME_FOR_EVERY_ROW, chunk.text) !== undefined;
}

/** A reader that does without n8n's evaluator on each row, if the chunk is simple enough. */
export function compileChunk(context: IExecuteFunctions, chunk: Chunk): ChunkReader | undefined {
	if (chunk.type === 'text') return () => chunk.text;
	if (!chunk.hasClosingBrackets) return undefined;

	if (isSameForEveryRow(chunk)) {
		let known: { value: unknown } | undefined;
		return (itemIndex) => {
			if (!known) {
				const value = evaluateChunks(context, [chunk], itemIndex);
				known = { value: isPlainData(value) ? value : ASK_N8N };
			}
			return known.value;
		};
	}

	const stringify = STRINGIFY.exec(chunk.text);
	const path = wholePath(ROW, stringify?.[1] ?? chunk.text);
	if (!path) return undefined;

	const items = context.getInputData();
	const read: ChunkReader = (itemIndex) => {
		const item = items[itemIndex];
		return item ? readPlainData(item.json, path) : ASK_N8N;
	};
	if (!stringify) return read;

	const indent = Number(stringify[2] ?? 0);
	return (itemIndex) => {
		const value = read(itemIndex);
		return value === ASK_N8N ? value : JSON.stringify(value, null, indent);
	};
}
