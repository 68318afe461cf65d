import type { JsonObject } from '../contract';

export const isObject = (value: unknown): value is JsonObject =>
	typeof value === 'object' && value !== null && !Array.isArray(value);

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

/** Half an emoji is written as an escape that vendors refuse, along with the whole batch. */
export function stringifyWellFormed(value: unknown): string {
	const json = JSON.stringify(value);
	if (!json.includes('\\ud')) return json;
	return JSON.stringify(value, (_, entry: unknown) =>
		typeof entry === 'string' ? entry.toWellFormed() : entry,
	);
}
