import type { JsonObject, JsonSchema, JsonValue } from '../contract';
import { createRefResolver, type RefTarget } from './create-ref-resolver';
import { findContradiction } from './find-contradiction';
import { isObject, ownValue } from './json';
import { VALUE_KEYWORDS } from './keywords';
import {
	CLOSING_KEYWORDS,
	findCycle,
	omit,
	refTo,
	schemaError,
	SUBSCHEMA_KEYWORDS,
	subschemas,
	type Definitions,
	type Schema,
} from './schema';
import { upgradeKeywords } from './upgrade-keywords';

const MAX_DEFINITIONS = 500;
/** The validator's code nests once per property or branch, and overflows the stack well past this. */
const MAX_ENTRIES = 1000;

/**
 * Rewrites a schema of any draft into the one form that the rest of the code reads, and refuses a
 * malformed one. Unknown keywords and unused definitions are left out. `inspect` sees each part
 * that is used, as it was written.
 */
export function normalizeSchema(
	source: JsonSchema,
	inspect?: (part: JsonObject, place: string) => void,
): Schema {
	const resolve = createRefResolver(source);
	const targets = new Map<string, RefTarget>();
	const namesByPlace = new Map<string, string>();

	function nameTarget(target: RefTarget): string {
		const known = namesByPlace.get(target.place);
		if (known) return known;
		if (targets.size === MAX_DEFINITIONS) {
			throw schemaError(
				`refers to more than ${MAX_DEFINITIONS} definitions`,
				target.place,
				'Keep only the parts that the answer needs',
			);
		}
		let name = target.place.split('/').at(-1)!.replace(/\W/g, '_') || 'root';
		while (targets.has(name) || name in Object.prototype) name += targets.size;
		namesByPlace.set(target.place, name);
		targets.set(name, target);
		return name;
	}

	function readSchema(value: JsonValue, place: string): Schema {
		if (typeof value === 'boolean') return value ? {} : { not: {} };
		if (!isObject(value)) {
			throw schemaError(
				`has ${JSON.stringify(value).slice(0, 40)} where a schema belongs`,
				place,
				'Describe the value with an object, such as {"type": "string"}',
			);
		}
		inspect?.(value, place);
		const schema: Schema = {};
		for (const [keyword, content] of Object.entries(upgradeKeywords(value))) {
			const rule = VALUE_KEYWORDS.get(keyword);
			if (rule && !rule.test(content)) {
				throw schemaError(`has an unusable "${keyword}"`, place, `Make it ${rule.expected}`);
			}
			if (rule) schema[keyword] = content;
			else if (keyword === '$ref') schema.$ref = refTo(nameTarget(resolve(content, place)));
			else if (keyword !== '$defs' && SUBSCHEMA_KEYWORDS.has(keyword)) {
				schema[keyword] = readSubschemas(keyword, content, `${place}/${keyword}`);
			}
		}
		const contradiction = findContradiction(schema);
		if (contradiction) throw unsatisfiable(place, contradiction);
		return schema;
	}

	function readSubschemas(keyword: string, content: JsonValue, place: string): unknown {
		const shape = SUBSCHEMA_KEYWORDS.get(keyword);
		if (shape === 'one') {
			return content === false && CLOSING_KEYWORDS.includes(keyword)
				? false
				: readSchema(content, place);
		}
		if (shape === 'list' ? !Array.isArray(content) || content.length === 0 : !isObject(content)) {
			const expected = shape === 'list' ? 'a list of one schema or more' : 'an object of schemas';
			throw schemaError(`has an unusable "${keyword}"`, place, `Make it ${expected}`);
		}
		const entries = Object.entries(content as Record<string, JsonValue>);
		if (entries.length > MAX_ENTRIES) {
			throw schemaError(
				`has more than ${MAX_ENTRIES} entries in one "${keyword}"`,
				place,
				'Ask for less, or group them',
			);
		}
		if (entries.some(([key]) => key === '__proto__')) {
			throw schemaError('uses the reserved name "__proto__"', place, 'Rename that property');
		}
		const schemas = entries.map(([key, entry]) => [key, readSchema(entry, `${place}/${key}`)]);
		return shape === 'list' ? schemas.map(([, schema]) => schema) : Object.fromEntries(schemas);
	}

	const root = readSchema(source, '');
	const definitions: Definitions = {};
	// Reading one target can add others, which this loop then reaches.
	for (const [name, { schema, place }] of targets) definitions[name] = readSchema(schema, place);

	const endless =
		findCycle(definitions, appliedToSameValue) ?? findCycle(definitions, alwaysPresent);
	if (endless) {
		throw schemaError(
			'refers to itself without end',
			targets.get(endless)!.place,
			'Put the "$ref" in an optional property or in the items of a list',
		);
	}
	return targets.size > 0 ? { ...root, $defs: definitions } : root;
}

export function unsatisfiable(place: string, reason = 'its parts exclude each other') {
	return schemaError(
		`allows no answer: ${reason}`,
		place,
		'Remove or correct one of the rules that conflict',
	);
}

function appliedToSameValue(schema: Schema): Schema[] {
	const forParts = ['properties', 'patternProperties', 'propertyNames', 'prefixItems', 'contains'];
	return subschemas(omit(schema, ...CLOSING_KEYWORDS, ...forParts));
}

function alwaysPresent(schema: Schema): Schema[] {
	const required = schema.type === 'object' ? (schema.required ?? []) : [];
	return [
		...(schema.allOf ?? []),
		...required.map((name) => ownValue(schema.properties, name) ?? {}),
	];
}
