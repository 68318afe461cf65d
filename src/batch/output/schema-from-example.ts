import { LlmBatchInputError, type JsonSchema, type JsonValue } from '../contract';
import { describeExample } from './describe-example';
import { entriesOf, fieldsOf, isObject } from './json';
import { isKeyword, isTypeName } from './keywords';
import { parseSchema } from './parse-schema';
import { readJson } from './read-json';
import { readType } from './read-type';
import { unwrapSchema } from './unwrap-schema';

const ENVELOPE_NAMES = ['name', 'description', 'strict', 'type'];

/** The schema of answers that look like an example. A schema given in its place is read as one. */
export function schemaFromExample(input: unknown): JsonSchema {
	const example = readJson(input, 'JSON Example');
	// A sample answer may have a schema as one field among others.
	const ownNames = Object.keys(fieldsOf(example)).filter((name) => !ENVELOPE_NAMES.includes(name));
	const content = ownNames.length === 1 ? unwrapSchema(example) : example;
	if (!isPastedSchema(content)) return describeExample(example, 'JSON Example');
	try {
		return parseSchema(example);
	} catch (error) {
		if (!(error instanceof LlmBatchInputError)) throw error;
		const message = error.message.replace("'JSON Schema'", "'JSON Example' holds a schema, which");
		throw new LlmBatchInputError(message, error.remedy);
	}
}

/** Answers have fields named "type" and "description" too, so those two alone prove nothing. */
function isPastedSchema(value: JsonValue): boolean {
	if (Array.isArray(value)) return value.length === 1 && isPastedSchema(value[0]!);
	if (!isObject(value)) return false;
	const { $schema, $ref, type, properties, items, anyOf, oneOf, allOf } = value;
	if (typeof $schema === 'string' && $schema.includes('json-schema.org')) return true;
	if (typeof $ref === 'string' && (value.$defs || value.definitions)) return true;

	const fields = Object.values(fieldsOf(properties));
	if (type === 'object' && fields.some(isTypeName)) return true;
	const parts = [...fields, items, ...entriesOf(anyOf ?? oneOf ?? allOf)];
	const hasType = [type].flat().some(isTypeName);
	const onlyKeywords = Object.keys(value).every(isKeyword);
	if ((hasType || onlyKeywords) && parts.some(isTypedSchema)) return true;
	if (hasType && onlyKeywords && Array.isArray(value.enum)) return true;

	// A map of names to schemas, of which one at least has a type of JSON's own.
	const entries = Object.values(value).filter(
		(entry) => entry !== value.required || isObject(entry),
	);
	return entries.every(isTypedSchema) && entries.some((entry) => isTypeName(fieldsOf(entry).type));
}

function isTypedSchema(value: JsonValue | undefined): boolean {
	if (!isObject(value)) return false;
	if (Object.keys(value).every(isKeyword) && (value.$ref || readType(value.type))) return true;
	return isPastedSchema(value);
}
