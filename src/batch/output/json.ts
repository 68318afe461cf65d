import type { JsonObject, JsonValue } from '../contract';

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

/** `record[key]`, except that a key such as `constructor` does not find what objects inherit. */
export function ownValue<Value>(
	record: Record<string, Value> | undefined,
	key: string,
): Value | undefined {
	return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/*
 * Result lines are read with these and not with a schema. A schema copies every object of every
 * line, which inside n8n costs as much as parsing it, and one odd field must not cost a paid answer.
 */
const NO_FIELDS: Readonly<JsonObject> = Object.freeze({});
const NO_ENTRIES: readonly JsonValue[] = [];

export const fieldsOf = (value: unknown) => (isObject(value) ? value : NO_FIELDS);

export const entriesOf = (value: unknown) =>
	Array.isArray(value) ? (value as JsonValue[]) : NO_ENTRIES;

export const textOf = (value: unknown) => (typeof value === 'string' ? value : null);

/** Some vendors send counts as strings. */
export const countOf = (value: unknown) =>
	typeof value === 'number' ? value : Number(textOf(value)) || 0;
