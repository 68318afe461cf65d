/*
 * Result lines are read with these and not with a schema. A schema copies every object of every
 * line, which inside n8n costs as much as parsing it, and one odd field must not cost a paid answer.
 */
import type { JsonObject, JsonValue } from '../../contract';
import { isObject } from '../../output/json';

const NO_FIELDS: Readonly<JsonObject> = Object.freeze({});
const NO_ENTRIES: readonly JsonValue[] = [];

export const fieldsOf = (value: unknown) => (isObject(value) ? value : NO_FIELDS);

export const entriesOf = (value: unknown) =>
	Array.isArray(value) ? (value as JsonValue[]) : NO_ENTRIES;

export const textOf = (value: unknown) => (typeof value === 'string' ? value : null);

/** Some vendors send counts as strings. */
export const countOf = (value: unknown) =>
	typeof value === 'number' ? value : Number(textOf(value)) || 0;
