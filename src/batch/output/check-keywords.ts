import type { JsonObject, JsonValue } from '../contract';
import { nearestName } from '../util/nearest-name';
import { findMeantKeyword } from './find-meant-keyword';
import { fieldsOf } from './json';
import { isKeyword, isTypeName, suitsKeyword } from './keywords';
import { readType } from './read-type';
import { describesField } from './recognize-schema';
import { schemaError, TYPE_NAMES } from './schema';

/** The type that each of these keywords applies to. */
const OWNERS = {
	properties: 'object',
	required: 'object',
	items: 'array',
	prefixItems: 'array',
} as const;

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

	for (const [keyword, owner] of Object.entries(OWNERS)) {
		const content = schema[keyword];
		const filled = typeof content === 'object' && Object.keys(content ?? {}).length > 0;
		if (!filled || types.includes(owner)) continue;
		throw schemaError(
			`has "${keyword}" on the type ${types.join(' or ')}, where it has no effect`,
			place,
			types.includes('array')
				? `Move it into "items", as in "items": {"type": "object", "${keyword}": ...}`
				: `Make the "type" "${owner}", or remove "${keyword}"`,
		);
	}
}
