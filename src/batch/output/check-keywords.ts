import type { JsonObject, JsonValue } from '../contract';
import { nearestName } from '../util/nearest-name';
import { boundFor, findMeantKeyword } from './find-meant-keyword';
import { fieldsOf } from './json';
import { BOUND_PAIRS, isKeyword, isTypeName, suitsKeyword, typeConstrainedBy } from './keywords';
import { readType } from './read-type';
import { describesField } from './recognize-schema';
import { includesType, schemaError, TYPE_NAMES, type TypeName } from './schema';

/** Keywords that apply to one type, and are a slip on another. */
const OF_ONE_TYPE = [
	...['properties', 'required', 'items', 'prefixItems', 'uniqueItems', 'pattern', 'multipleOf'],
	...BOUND_PAIRS.flat(),
];

/**
 * Refuses what a validator would ignore although its writer meant it to count. Other unknown names
 * are annotations, and pass.
 */
export function checkKeywords(schema: JsonObject, place: string, rootText: string): void {
	for (const [name, value] of Object.entries(schema)) {
		const meant = findMeantKeyword(name, value, schema);
		if (meant) {
			throw schemaError(
				`has the unknown keyword "${name}", probably for "${meant}"`,
				place,
				`Rename it to "${meant}"`,
			);
		}
		// A definition may stand under any name, if a "$ref" leads there.
		if (isStrayField(name, value, schema) && !rootText.includes(`"#${place}/${name}`)) {
			throw schemaError(
				`has the field "${name}" outside "properties"`,
				place,
				'Move it into the "properties" of an object, and check the braces around it',
			);
		}
	}
	checkType(schema, place);
}

function isStrayField(name: string, value: JsonValue, schema: JsonObject): boolean {
	if (suitsKeyword(name, value)) return false;
	if ([fieldsOf(value).type].flat().some(isTypeName)) return true;
	// A misused keyword has a message of its own, and "bsonType" and the like repeat the type.
	if (isKeyword(name) || value === schema.type) return false;
	if (schema.properties) return isTypeName(value) || readType(fieldsOf(value).type) !== undefined;
	const types = [schema.type].flat();
	const lacksContent = types.includes('object') || (types.includes('array') && !schema.items);
	return lacksContent && describesField(value);
}

function checkType(schema: JsonObject, place: string): void {
	const types = [schema.type ?? []].flat();
	const unknown = types.find((type) => typeof type === 'string' && !isTypeName(type));
	const meant = typeof unknown === 'string' && nearestName(unknown, [...TYPE_NAMES]);
	if (meant) {
		throw schemaError(
			`has "${unknown}", probably for "${meant}", as a "type"`,
			place,
			`Write "${meant}"`,
		);
	}
	if (types.length === 0 || !types.every(isTypeName)) return;

	for (const keyword of OF_ONE_TYPE) {
		const content = schema[keyword];
		const owner = typeConstrainedBy(keyword)!;
		const filled = typeof content === 'object' ? Object.keys(content ?? {}).length > 0 : content;
		if (!filled || types.some((type) => includesType([owner], type))) continue;
		throw schemaError(
			`has "${keyword}" on the type ${types.join(' or ')}, where it has no effect`,
			place,
			remedyForType(keyword, owner, types),
		);
	}
}

function remedyForType(keyword: string, owner: TypeName, types: TypeName[]): string {
	const type = types.find((name) => ['string', 'array', 'number', 'integer'].includes(name));
	const bound = type && boundFor(keyword.slice(0, 3), { type });
	const move = types.includes('array')
		? `Move it into "items", as in "items": {"type": "${owner}", "${keyword}": ...}`
		: `Make the "type" "${owner}"`;
	return `${move}, or ${bound ? `write "${bound}" in its place` : `remove "${keyword}"`}`;
}
