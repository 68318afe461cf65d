import type { JsonValue } from '../contract';
import { entriesOf, fieldsOf, isObject } from './json';
import { isKeyword, isTypeName } from './keywords';
import { readType } from './read-type';
import { fieldEntries } from './recognize-schema';

/**
 * Whether what was given as a sample answer is a schema, sound or not. Answers have fields named
 * "type" and "description" too, so those two alone prove nothing.
 */
export function isPastedSchema(value: JsonValue): boolean {
	if (Array.isArray(value)) return value.length === 1 && isPastedSchema(value[0]!);
	if (!isObject(value)) return false;
	const { $schema, type, properties, items, anyOf, oneOf, allOf } = value;
	if (typeof $schema === 'string' && $schema.includes('json-schema.org')) return true;

	const fields = Object.values(fieldsOf(properties));
	if (type === 'object' || type === 'array') {
		const members = Object.values(value).filter(isObject);
		const inner = [...members, ...members.flatMap((member) => Object.values(member))];
		if (fields.some(isTypeName) || inner.some((part) => readType(fieldsOf(part).type))) return true;
	}

	const hasType = [type].flat().some(isTypeName);
	const onlyKeywords = Object.keys(value).every(isKeyword);
	const definitions = Object.values(fieldsOf(value.$defs ?? value.definitions));
	const parts = [...fields, items, ...entriesOf(anyOf ?? oneOf ?? allOf)];
	if (value.$ref) parts.push(...definitions);
	if ((hasType || onlyKeywords) && parts.some(isSchemaPart)) return true;
	if (hasType && onlyKeywords && Array.isArray(value.enum)) return true;

	// A map of names to schemas, of which one at least has a type of JSON's own.
	const entries = fieldEntries(value).map(([, entry]) => entry);
	return entries.every(isSchemaPart) && entries.some((entry) => isTypeName(fieldsOf(entry).type));
}

function isSchemaPart(value: JsonValue | undefined): boolean {
	if (!isObject(value)) return false;
	const { type, $ref } = value;
	const isShaped =
		readType(type) || Array.isArray(value.enum) || (typeof $ref === 'string' && $ref[0] === '#');
	return (isShaped && Object.keys(value).every(isKeyword)) || isPastedSchema(value);
}
