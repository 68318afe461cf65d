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

export function mapValues<From, To>(
	record: Record<string, From>,
	map: (value: From, key: string) => To,
): Record<string, To> {
	return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

/** `record[key]`, except that a key such as `constructor` does not find what objects inherit. */
export function ownValue<Value>(
	record: Record<string, Value> | undefined,
	key: string,
): Value | undefined {
	return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
