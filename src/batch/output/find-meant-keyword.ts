import type { JsonObject, JsonValue } from '../contract';
import { nearestName } from '../util/nearest-name';
import { isObject, ownValue } from './json';
import { BOUND_PAIRS, isKeyword, suitsKeyword } from './keywords';

/** Keywords that change the answer if they are misspelt and so ignored. */
const WATCHED = [
	...['type', 'properties', 'required', 'additionalProperties', 'patternProperties'],
	...['items', 'prefixItems', 'uniqueItems', 'anyOf', 'oneOf', 'allOf', '$ref'],
	...['enum', 'pattern', 'format', 'nullable', 'description', 'multipleOf'],
	...BOUND_PAIRS.flat(),
];

const SYNONYMS: Record<string, string> = {
	allowedValues: 'enum',
	choices: 'enum',
	options: 'enum',
	values: 'enum',
	desc: 'description',
	descr: 'description',
	describe: 'description',
	instruction: 'description',
	instructions: 'description',
	fields: 'properties',
	property: 'properties',
	regex: 'pattern',
};

/** The keyword that an unknown name stands for, if the schema lacks it and the value suits it. */
export function findMeantKeyword(
	name: string,
	value: JsonValue,
	schema: JsonObject,
): string | undefined {
	if (isKeyword(name)) return undefined;
	// Properties under a misspelt name are lost even if there are others.
	const wanted = (keyword: string) =>
		!(keyword in schema) || (keyword === 'properties' && isObject(value));
	const candidates = WATCHED.filter((keyword) => wanted(keyword) && suitsKeyword(keyword, value));
	const synonym = ownValue(SYNONYMS, name) ?? boundFor(name, schema);
	if (synonym) return candidates.includes(synonym) ? synonym : undefined;
	return nearestName(
		name,
		candidates.filter((keyword) => Math.abs(keyword.length - name.length) <= 2),
	);
}

/** The keyword that sets a "min" or "max" for the schema's type. */
export function boundFor(name: string, { type }: JsonObject): string | undefined {
	if (name !== 'min' && name !== 'max') return undefined;
	return name + (type === 'string' ? 'Length' : type === 'array' ? 'Items' : 'imum');
}
