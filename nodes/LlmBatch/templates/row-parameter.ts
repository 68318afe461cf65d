import type { IExecuteFunctions } from 'n8n-workflow';
import { compileChunk, isSameForEveryRow, type ChunkReader } from './compile-chunk';
import { isObject } from './path';
import { ASK_N8N } from './plain-data';
import { strictEvaluator } from './strict-evaluator';
import { spellOutObjects } from './spell-out-objects';
import { chunksOf, isLoneExpression, isTemplate, readRaw, UNSET, type Chunk } from './template';
import { toInlineText, toText } from './to-text';

export interface RowParameter {
	/** False when every row gets the same value. */
	readonly varies: boolean;
	/** Not validated or cast. An object may be the row's own, so it must not be changed. */
	value(itemIndex: number): unknown;
	/** What a model is sent: nothing for null, and JSON for an object. */
	text(itemIndex: number): string;
}

type Read = (itemIndex: number) => unknown;

/** Backslashes in text are escapes to n8n, and it refuses `.constructor` wherever that stands. */
const needsN8n = ({ type, source }: Chunk) =>
	(type === 'text' && source.includes('\\')) || /\.\s*constructor/.test(source);

/**
 * Reads the parameter at a path such as `options.skipIf` for each row. n8n's evaluator costs
 * about 0.5 ms a row, so plain field references are filled here and only the rest goes to n8n.
 * Reading a row on which an expression breaks throws a `RowError`.
 */
export function rowParameter(
	context: IExecuteFunctions,
	name: string,
	fallback: unknown,
): RowParameter {
	const raw = readRaw(context, name);
	if (raw === UNSET) return constant(() => fallback);

	const askN8n: Read = (itemIndex) =>
		context.getNodeParameter(name, itemIndex, UNSET, { skipValidation: true });
	if (!isTemplate(raw)) return holdsTemplate(raw) ? varying(askN8n) : constant(askN8n);

	const chunks = chunksOf(raw);
	const isLone = isLoneExpression(chunks);
	const isConstant = chunks.every(isSameForEveryRow);
	const evaluate = isConstant ? askN8n : strictEvaluator(context, chunks);
	const slow: Read = isLone
		? evaluate
		: (itemIndex) => spellOutObjects(context, chunks, itemIndex, toText(evaluate(itemIndex)));
	if (isConstant) return constant(slow);
	if (chunks.some(needsN8n)) return varying(slow);

	const readers = chunks.map((chunk) => compileChunk(context, chunk));
	if (!readers.every((reader) => reader !== undefined)) return varying(slow);

	const fast = (isLone && readers[1]) || joined(readers);
	return varying((itemIndex) => {
		const value = fast(itemIndex);
		return value === ASK_N8N ? slow(itemIndex) : value;
	});
}

function holdsTemplate(raw: unknown): boolean {
	return isObject(raw) ? Object.values(raw).some(holdsTemplate) : isTemplate(raw);
}

function joined(readers: ChunkReader[]): ChunkReader {
	return (itemIndex) => {
		let text = '';
		for (const read of readers) {
			const value = read(itemIndex);
			if (value === ASK_N8N) return value;
			text += toInlineText(value);
		}
		return text;
	};
}

function varying(value: Read): RowParameter {
	return { varies: true, value, text: (itemIndex) => toText(value(itemIndex)) };
}

function constant(read: Read): RowParameter {
	let known: { value: unknown } | undefined;
	let text: string | undefined;
	const value: Read = (itemIndex) => (known ??= { value: read(itemIndex) }).value;
	return { varies: false, value, text: (itemIndex) => (text ??= toText(value(itemIndex))) };
}
