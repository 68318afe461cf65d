import { nearestName } from '../util/nearest-name';
import { ownValue } from './json';
import { BOUND_PAIRS } from './keywords';
import { declaredTypes, listedValues, type Schema } from './schema';

const RANGES = [...BOUND_PAIRS, ['minimum', 'exclusiveMaximum'], ['exclusiveMinimum', 'maximum']];

/** `false` as a schema. */
export const forbidsEverything = (schema: Schema): boolean =>
	schema.not !== undefined && Object.keys(schema.not).length === 0;

/** Why no value can fit this schema, judging by its own keywords alone. */
export function findContradiction(schema: Schema): string | undefined {
	if (declaredTypes(schema)?.length === 0) return 'its types exclude each other';
	if (listedValues(schema)?.length === 0) return '"enum" or "const" has no value of its "type"';
	for (const [lower, upper] of RANGES) {
		const room = Number(schema[upper]) - Number(schema[lower]);
		if (room < 0 || (room === 0 && (lower + upper).includes('exclusive'))) {
			return `"${lower}" and "${upper}" leave no room`;
		}
	}
	const closed = schema.additionalProperties === false && !schema.patternProperties;
	const forbidden = schema.required?.find((name) => {
		const property = ownValue(schema.properties, name);
		return property ? forbidsEverything(property) : closed;
	});
	if (!forbidden) return undefined;
	const others = Object.keys(schema.properties ?? {}).filter((name) => name !== forbidden);
	const meant = nearestName(forbidden, others);
	return `"${forbidden}" is required, but "properties" ${meant ? `has "${meant}" in its place` : 'does not allow it'}`;
}
