import type { JsonObject, JsonValue } from '../contract';
import { findMeantKeyword } from './find-meant-keyword';
import { isObject } from './json';
import { isKeyword, isTypeName, suitsKeyword } from './keywords';
import { readType } from './read-type';

const SHAPE_KEYWORDS = [
	'properties',
	'prefixItems',
	'additionalProperties',
	'$ref',
	'anyOf',
	'oneOf',
	'allOf',
	'enum',
	'const',
];

/** Whether an object has a keyword that says what kind of value it stands for. */
export function describesShape(value: JsonObject): boolean {
	return (
		[value.type].flat().some(isTypeName) ||
		SHAPE_KEYWORDS.some((keyword) => keyword in value) ||
		(isObject(value.items) && describesShape(value.items)) ||
		// Sample answers say "type": "text" too, but beside names of their own.
		(readType(value.type) !== undefined && Object.keys(value).every(isKeyword))
	);
}

/** Whether a value says what a field holds: as a schema, a type, a map of fields or a list of one. */
export function describesField(value: JsonValue): boolean {
	if (isObject(value)) return describesShape(value) || isFieldMap(value, true);
	const item = repeatedItem(value);
	return item === undefined ? readType(value) !== undefined : describesField(item);
}

/** The item of a list that shows one kind of item, as `["string"]` does. */
export function repeatedItem(value: JsonValue): JsonValue | undefined {
	if (!Array.isArray(value)) return undefined;
	return new Set(value.map((item) => JSON.stringify(item))).size === 1 ? value[0] : undefined;
}

/** A field may be named "type", but `"type": "object"` is always the keyword. */
export const isField = (name: string, value: JsonValue) =>
	describesField(value) && !(name === 'type' && (value === 'object' || value === 'array'));

/** The entries of a map of fields, without the keywords that people add to one. */
export function fieldEntries(map: JsonObject): [string, JsonValue][] {
	return Object.entries(map).filter(
		([name, value]) =>
			!name.startsWith('$') &&
			!(name === 'required' && !describesField(value)) &&
			!(name === 'additionalProperties' && typeof value === 'boolean'),
	);
}

/**
 * Whether an object names its fields directly, without "properties". `{"type": "string", "total":
 * "number"}` could also be a schema with an annotation, and is a map only where one is `expected`.
 */
export function isFieldMap(value: JsonObject, expected: boolean): boolean {
	const entries = fieldEntries(value);
	if (entries.length === 0 || '$ref' in value) return false;
	if (!entries.every(([name, field]) => isField(name, field))) return false;
	if (isObject(value.properties) && !readType(value.properties.type)) return false;
	// Among fields written as full schemas, a bare "type" is not one of them.
	const spelledOut = entries.some(([, field]) => isObject(field) && describesShape(field));
	if (spelledOut && typeof value.type === 'string') return false;

	const ownNames = entries.filter(([name, field]) => !readsAsKeyword(name, field));
	const misspelt = ([name, field]: [string, JsonValue]) =>
		['type', 'properties'].includes(findMeantKeyword(name, field, value) ?? '');
	if (ownNames.length === 0) return expected && !describesShape(value);
	return !ownNames.every(misspelt) && (expected || !describesShape(value));
}

function readsAsKeyword(name: string, value: JsonValue): boolean {
	if (name === 'type') return typeof value === 'string' || readType(value) !== undefined;
	if (name === 'properties' || isTypeName(value)) return false;
	// A list of lists is rarer than a field named "items".
	if (name === 'items' && isObject(value) && value.type === 'array') return false;
	return suitsKeyword(name, value);
}
