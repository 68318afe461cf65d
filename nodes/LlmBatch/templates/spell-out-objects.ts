import { randomUUID } from 'node:crypto';
import type { IExecuteFunctions } from 'n8n-workflow';
import { evaluate, inBraces, type Chunk, type Expression } from './template';
import { holdsObject, toText } from './to-text';

/** The JSON of the chunk's value, if n8n would write that as `[object Object]`. */
function objectJson(context: IExecuteFunctions, chunk: Expression, itemIndex: number) {
	let value: unknown;
	try {
		value = evaluate(context, chunk.source, itemIndex);
	} catch {
		// A function cannot leave n8n's sandbox, nor an object with a field such as `toString`.
		const inSandbox = inBraces(`JSON.stringify((${chunk.code}))`);
		return evaluate(context, inSandbox, itemIndex) as string | undefined;
	}
	return holdsObject(value) ? toText(value) : undefined;
}

/**
 * Repairs n8n's `rendered` text of a mixed template, putting JSON where an expression gave an
 * object. Those expressions are swapped for a marker and n8n renders the rest again, so its
 * escapes and date formats hold, and so does a row's own "[object Object]".
 */
export function spellOutObjects(
	context: IExecuteFunctions,
	chunks: Chunk[],
	itemIndex: number,
	rendered: string,
): string {
	if (!rendered.includes('[object Object]')) return rendered;

	const marker = randomUUID();
	const objects: string[] = [];
	const marked = chunks.map((chunk) => {
		if (chunk.type === 'text') return chunk.source;
		const json = objectJson(context, chunk, itemIndex);
		if (json === undefined) return chunk.source;
		objects.push(json);
		return inBraces(`'${marker}'`);
	});
	if (objects.length === 0) return rendered;

	return toText(evaluate(context, marked.join(''), itemIndex)).replaceAll(
		marker,
		() => objects.shift() ?? '',
	);
}
