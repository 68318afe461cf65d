import type { JsonSchema } from '../contract';
import { readType } from './read-type';

/** Names such as "double" and "date" are left out, being ordinary words or text anyway. */
const TYPE = String.raw`(?:string|number|integer|int|float|boolean|bool|array)(?:\[\])?`;
const REMARK = String.raw`\s*[(:]| [-–] | between | from \d| \d[\d.]* ?(?:[-–]|to) ?\d`;
const PLACEHOLDER = new RegExp(String.raw`^${TYPE}(?:(?: ?\| ?| or )null)?(?=$|${REMARK})`, 'i');

/** In a field such as "dataType", the name of a type is a likely answer. */
const HOLDS_TYPE_NAME = /(type|kind|format)s?$/i;

/** The schema that a sample text such as "number" or "integer (1-5)" stands for, if any. */
export function readPlaceholder(text: string, fieldName: string): JsonSchema | undefined {
	if (HOLDS_TYPE_NAME.test(fieldName)) return undefined;
	const schema = readType(PLACEHOLDER.exec(text.trim())?.[0].toLowerCase());
	if (schema && [schema.type].flat().includes('array')) schema.items ??= { type: 'string' };
	return schema;
}
