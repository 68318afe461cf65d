import type { JsonValue } from '../contract';
import { fieldsOf, isObject } from './json';
import { isKeyword, isTypeName } from './keywords';
import { readType } from './read-type';
import { describesShape } from './recognize-schema';

const NAMING_KEY = /^(field|key|column|(field_?)?name)$/i;

/**
 * Finds a list such as `[{"name": "age", "type": "number"}]` where a schema belongs, and gives its
 * first name. As shorthand it would pass for a list of numbers.
 */
export function findFieldList(value: JsonValue | undefined): string | undefined {
	if (Array.isArray(value)) {
		const names = value.map(definedName);
		const hasType = value.some((entry) => isTypeName(fieldsOf(entry).type));
		// One object with a name and properties is the item of a list.
		const isItem = value.length === 1 && fieldsOf(value[0]).properties !== undefined;
		return hasType && !isItem && names.every(Boolean) ? names[0] : findFieldList(value[0]);
	}
	if (!isObject(value)) return undefined;
	const parts = describesShape(value)
		? [...Object.values(fieldsOf(value.properties)), fieldsOf(value.items)]
		: Object.entries(value).flatMap(([name, field]) => (isKeyword(name) ? [] : [field]));
	return parts.map(findFieldList).find(Boolean);
}

function definedName(entry: JsonValue): string | undefined {
	if (!isObject(entry) || !readType(entry.type)) return undefined;
	const name = Object.entries(entry).find(([key]) => NAMING_KEY.test(key))?.[1];
	return typeof name === 'string' && !isTypeName(name) ? name : undefined;
}
