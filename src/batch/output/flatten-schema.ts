import { findContradiction, forbidsEverything } from './find-contradiction';
import { ownValue } from './json';
import { ANNOTATIONS, BOUND_PAIRS } from './keywords';
import {
	declaredTypes,
	includesType,
	listedValues,
	omit,
	refName,
	type Definitions,
	type Schema,
} from './schema';

const LOWER_BOUNDS = new Set<string>(BOUND_PAIRS.map(([lower]) => lower));
const UPPER_BOUNDS = new Set<string>(BOUND_PAIRS.map(([, upper]) => upper));

/**
 * Merges a schema with its `$ref` and `allOf`, one level deep. What cannot be merged, such as a
 * second `pattern`, stays under `allOf`. Null means that no value fits.
 */
export function flattenSchema(schema: Schema, definitions: Definitions): Schema | null {
	// Each part once, however many references lead to it, and in the order written: the model
	// answers properties in that order.
	const parts = new Set<Schema>();
	const collect = (part: Schema): void => {
		if (parts.has(part)) return;
		parts.add(part);
		if (part.$ref) collect(definitions[refName(part.$ref)]!);
		part.allOf?.forEach(collect);
	};
	collect(schema);

	const flat: Schema = {};
	for (const part of parts) {
		if (forbidsEverything(part)) return null;
		mergeInto(flat, omit(part, '$ref', '$defs', 'allOf'));
	}
	for (const part of parts) {
		if (part.additionalProperties !== false || part.patternProperties || !flat.properties) continue;
		const allowed = Object.entries(flat.properties).filter(([name]) =>
			ownValue(part.properties, name),
		);
		flat.properties = Object.fromEntries(allowed);
	}
	return findContradiction(flat) ? null : flat;
}

function mergeInto(flat: Schema, part: Schema): void {
	if (part.const !== undefined) part = { ...omit(part, 'const'), enum: [part.const] };
	for (const [keyword, value] of Object.entries(part)) {
		const held = flat[keyword];
		if (held === undefined) flat[keyword] = value;
		else if (held !== value && !ANNOTATIONS.includes(keyword)) {
			const merged = mergeKeyword(keyword, flat, part);
			if (merged === undefined) flat.allOf = [...(flat.allOf ?? []), { [keyword]: value }];
			else flat[keyword] = merged;
		}
	}
}

function mergeKeyword(keyword: string, first: Schema, second: Schema): unknown {
	const both = [first[keyword], second[keyword]];
	if (LOWER_BOUNDS.has(keyword)) return Math.max(...(both as number[]));
	if (UPPER_BOUNDS.has(keyword)) return Math.min(...(both as number[]));
	switch (keyword) {
		case 'type': {
			const [left, right] = [declaredTypes(first)!, declaredTypes(second)!];
			const shared = [...new Set([...left, ...right])].filter(
				(type) => includesType(left, type) && includesType(right, type),
			);
			return shared.length === 1 ? shared[0] : shared;
		}
		case 'enum': {
			const allowed = new Set(listedValues(second)!.map((value) => JSON.stringify(value)));
			return first.enum!.filter((value) => allowed.has(JSON.stringify(value)));
		}
		case 'required':
			return [...new Set(both.flat())];
		case 'properties': {
			const properties = { ...first.properties };
			for (const [name, property] of Object.entries(second.properties!)) {
				const held = ownValue(properties, name);
				properties[name] = held ? { allOf: [held, property] } : property;
			}
			return properties;
		}
		case 'items':
		case 'additionalProperties':
			return both.includes(false) ? false : { allOf: both };
		default:
			return undefined;
	}
}
