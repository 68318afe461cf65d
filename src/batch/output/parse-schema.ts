import { LlmBatchInputError, type JsonObject, type JsonSchema, type JsonValue } from '../contract';
import { flattenSchema } from './flatten-schema';
import { isObject } from './json';
import { normalizeSchema, unsatisfiable } from './normalize-schema';
import { readJson } from './read-json';
import { TYPE_NAMES } from './schema';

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

/** Checks a user's JSON Schema, given as text or parsed, and returns it as they wrote it. */
export function parseSchema(input: unknown): JsonSchema {
	const schema = unwrap(readJson(input, 'JSON Schema'));
	if (!isObject(schema) || !describesShape(schema)) {
		throw new LlmBatchInputError(
			'\'JSON Schema\' is not a schema: its top level has no JSON "type", "properties" or "$ref"',
			`Write a schema such as {"type": "object", "properties": {...}}. If this is a sample answer, put it in 'JSON Example'`,
		);
	}
	const normalized = normalizeSchema(schema);
	if (!flattenSchema(normalized, normalized.$defs ?? {})) throw unsatisfiable('');
	return schema;
}

/** Takes the schema out of a pasted `response_format` or `{name, schema, strict}`. */
function unwrap(value: JsonValue): JsonValue {
	if (!isObject(value) || describesShape(value)) return value;
	const inner = value.json_schema ?? value.schema;
	return isObject(inner) ? unwrap(inner) : value;
}

function describesShape(value: JsonObject): boolean {
	return (
		TYPE_NAMES.some((name) => [value.type].flat().includes(name)) ||
		SHAPE_KEYWORDS.some((keyword) => keyword in value) ||
		(isObject(value.items) && describesShape(value.items))
	);
}
