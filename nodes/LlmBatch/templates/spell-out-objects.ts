import { randomUUID } from 'node:crypto';
import type { IExecuteFunctions } from 'n8n-workflow';
import { evaluateChunks, type Chunk } from './template';
import { holdsObject, toText } from './to-text';

function evaluateAlone(context: IExecuteFunctions, chunk: Chunk, itemIndex: number): unknown {
	try {
		return evaluateChunks(context, [chunk], itemIndex);
	} catch {
		// n8n renders a function amid text but refuses one that stands alone.
		return undefined;
	}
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
		if (chunk.type === 'text') return chunk;
		const value = evaluateAlone(context, chunk, itemIndex);
		if (!holdsObject(value)) return chunk;
		objects.push(toText(value));
		return { ...chunk, text: `'${marker}'` };
	});
	if (objects.length === 0) return rendered;

	return toText(evaluateChunks(context, marked, itemIndex)).replaceAll(
		marker,
		() => objects.shift() ?? '',
	);
}
