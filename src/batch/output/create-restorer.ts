import type { JsonObject, JsonValue } from '../contract';
import type { Validator } from './create-validator';
import { isObject, ownValue } from './json';
import { memoize } from './memoize';
import { listedValues, refName, type Schema } from './schema';

/**
 * Undoes what vendors' schema dialects do to an answer: a null in place of an absent optional
 * property, and a listed value in other capitals. The given value is never changed.
 */
export function createRestorer(validator: Validator): (value: JsonValue) => JsonValue {
	const definitions = validator.schema.$defs ?? {};
	const allowsNull = memoize((schema) => validator.fits(schema, null));
	const spellingsOf = memoize((schema) => {
		const texts = new Set(listedValues(schema)?.filter((value) => typeof value === 'string'));
		const spellings = new Map<string, string | null>();
		for (const text of texts)
			spellings.set(text.toLowerCase(), spellings.has(text.toLowerCase()) ? null : text);
		return spellings;
	});

	function restore(value: JsonValue, schema: Schema): JsonValue {
		if (typeof value === 'string') {
			if (schema.enum || schema.const)
				value = spellingsOf(schema).get(value.toLowerCase()) ?? value;
		} else if (Array.isArray(value)) value = restoreItems(value, schema);
		else if (isObject(value)) value = restoreProperties(value, schema);
		else return value;

		if (schema.$ref) {
			validator.step();
			value = restore(value, definitions[refName(schema.$ref)]!);
		}
		if (schema.allOf) value = schema.allOf.reduce<JsonValue>(restore, value);
		if (schema.anyOf) value = restoreUnion(value, schema.anyOf);
		if (schema.oneOf) value = restoreUnion(value, schema.oneOf);
		const consequence = schema.if && (validator.fits(schema.if, value) ? schema.then : schema.else);
		return consequence ? restore(value, consequence) : value;
	}

	function restoreItems(list: JsonValue[], { prefixItems, items }: Schema): JsonValue[] {
		const restored = list.map((item, index) => {
			const schema = prefixItems?.[index] ?? items;
			return schema ? restore(item, schema) : item;
		});
		return restored.some((item, index) => item !== list[index]) ? restored : list;
	}

	function restoreProperties(object: JsonObject, schema: Schema): JsonObject {
		const restored: JsonObject = {};
		let changed = false;
		for (const name of Object.keys(object)) {
			// Assigning this name would set the copy's prototype.
			if (name === '__proto__') return object;
			const value = object[name]!;
			const property = ownValue(schema.properties, name);
			if (value === null && property && !allowsNull(property) && !schema.required?.includes(name)) {
				changed = true;
				continue;
			}
			const applied = property ?? schemaOfUnlisted(name, schema);
			restored[name] = applied ? restore(value, applied) : value;
			changed ||= restored[name] !== value;
		}
		return changed ? restored : object;
	}

	function schemaOfUnlisted(
		name: string,
		{ patternProperties = {}, additionalProperties }: Schema,
	) {
		const pattern = Object.keys(patternProperties).find((source) =>
			validator.matches(source, name),
		);
		return pattern === undefined ? additionalProperties : patternProperties[pattern];
	}

	function restoreUnion(value: JsonValue, branches: Schema[]): JsonValue {
		if (branches.some((branch) => validator.fits(branch, value))) return value;
		const attempts = branches.map((branch) => restore(value, branch));
		const [first, ...others] = attempts.filter(
			(attempt, index) => attempt !== value && validator.fits(branches[index]!, attempt),
		);
		// Even a failed attempt helps: the fault then reported is the real one, not a stand-in null.
		if (first === undefined) return attempts.find((attempt) => attempt !== value) ?? value;
		return others.some((other) => differOnlyInCase(first, other)) ? value : first;
	}

	return (value) => restore(value, validator.schema);
}

function differOnlyInCase(first: JsonValue, second: JsonValue): boolean {
	const [left, right] = [JSON.stringify(first), JSON.stringify(second)];
	return left !== right && left.toLowerCase() === right.toLowerCase();
}
