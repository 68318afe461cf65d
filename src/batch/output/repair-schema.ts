import type { JsonObject, JsonValue } from '../contract';
import { entriesOf, fieldsOf, isObject } from './json';
import { suitsKeyword } from './keywords';
import { readType } from './read-type';
import { fieldEntries, isField, isFieldMap, repeatedItem } from './recognize-schema';
import { SUBSCHEMA_KEYWORDS } from './schema';

/**
 * Rewrites shorthand that has one clear meaning into JSON Schema. A proper schema comes out as it
 * went in, key order included, because its text is part of a stored request's identity. What
 * cannot be read is left for the checks to name.
 */
export function repairSchema(value: JsonValue, mapExpected = false): JsonValue {
	if (isObject(value)) {
		return isFieldMap(value, mapExpected) ? expandFieldMap(value) : repairKeywords(value);
	}
	const item = repeatedItem(value);
	if (item === undefined) return readType(value) ?? value;
	return { type: 'array', items: repairSchema(item, true) };
}

/** As in an example, every field is required, unless the map says which are. */
function expandFieldMap(map: JsonObject): JsonObject {
	const fields = fieldEntries(map);
	const shorthand = fields.some(([, field]) => !isObject(field));
	const keywords = Object.entries(map).filter(([name]) => !fields.some(([own]) => own === name));
	const marked = markedRequired(fields);
	const unmarked = fields.filter(([, field]) => fieldsOf(field).required !== false);
	return {
		type: 'object',
		properties: Object.fromEntries(
			fields.map(([name, field]) => [name, repairSchema(field, shorthand)]),
		),
		required: marked.length > 0 ? marked : unmarked.map(([name]) => name),
		...repairKeywords(Object.fromEntries(keywords)),
	};
}

function repairKeywords(source: JsonObject): JsonObject {
	const schema = { ...source };
	const meant = suitsKeyword('type', schema.type ?? null) ? undefined : readType(schema.type);
	if (meant) {
		delete schema.type;
		for (const [keyword, value] of Object.entries(meant)) schema[keyword] ??= value;
	}
	// The object that has this property takes the mark over.
	if (typeof schema.required === 'boolean') delete schema.required;
	if (isObject(schema.properties)) gatherRequired(schema, schema.properties);

	for (const [keyword, content] of Object.entries(schema)) {
		const shape = keyword === 'definitions' ? 'map' : SUBSCHEMA_KEYWORDS.get(keyword);
		if (shape === 'map' && isObject(content)) schema[keyword] = repairMap(content);
		else if (shape && Array.isArray(content)) {
			// A list under "items" is a tuple, which the writer of ["string"] does not mean.
			schema[keyword] = content.map((entry) =>
				keyword === 'items' && !isObject(entry) ? entry : repairSchema(entry),
			);
		} else if (shape === 'one') schema[keyword] = repairSchema(content);
	}
	return schema;
}

function repairMap(map: JsonObject): JsonObject {
	return Object.fromEntries(
		Object.entries(map).map(([name, value]) => [
			name,
			isObject(value) || isField(name, value) ? repairSchema(value) : value,
		]),
	);
}

/** Moves `"required": true` on a property, and a "required" list among the properties, into place. */
function gatherRequired(schema: JsonObject, properties: JsonObject): void {
	const names: JsonValue[] = markedRequired(Object.entries(properties));
	const { required: stray, ...others } = properties;
	if (Array.isArray(stray) && !isField('required', stray)) {
		names.push(...stray);
		schema.properties = others;
	}
	if (names.length > 0) schema.required = [...new Set([...entriesOf(schema.required), ...names])];
}

const markedRequired = (fields: [string, JsonValue][]) =>
	fields.filter(([, field]) => fieldsOf(field).required === true).map(([name]) => name);
