import type { JsonSchema } from '../../../contract';
import { COMMON_FORMATS } from '../../../output/keywords';
import { allSchemas, omit, refName, subschemas, type Schema } from '../../../output/schema';
import {
	always,
	among,
	BOUNDS,
	isScalarList,
	isSimplePattern,
	type Dialect,
} from '../../schema/dialect';
import { strictOrLoose } from '../../schema/strict-or-loose';

/** Strict mode refuses a quote or a line break in a name, a listed value or a pattern. */
const isPlain = (value: unknown) => !/["\p{Cc}]/u.test(String(value));

const OPENAI: Dialect = {
	keywords: {
		enum: (values) => isScalarList(values) && isPlain(values),
		pattern: (pattern) => isSimplePattern(pattern) && isPlain(pattern),
		format: among(...COMMON_FORMATS),
		...BOUNDS,
		exclusiveMinimum: always,
		exclusiveMaximum: always,
		multipleOf: always,
	},
};

const AZURE: Dialect = { keywords: { enum: OPENAI.keywords.enum! } };

const MAX_ENUM_VALUES = 1000;
const MAX_CHARACTERS = 120_000;
/** One enum of more values than this has a character cap of its own. */
const LONG_ENUM = { values: 250, maxCharacters: 15_000 };

export const toOpenAiSchema = (schema: JsonSchema) =>
	strictOrLoose(schema, OPENAI, (root) => withinCaps(root, { properties: 5000, levels: 10 }));

/** Azure documents fewer keywords and smaller schemas than OpenAI does. */
export const toAzureSchema = (schema: JsonSchema) =>
	strictOrLoose(schema, AZURE, (root) => withinCaps(root, { properties: 100, levels: 5 }));

function withinCaps(root: Schema, most: { properties: number; levels: number }): boolean {
	const parts = allSchemas(root);
	const names = parts.flatMap(({ properties = {} }) => Object.keys(properties));
	const enums = parts.map((part) => (part.enum ?? []) as (string | number | boolean)[]);
	const values = enums.flat();
	return (
		names.length <= most.properties &&
		names.every(isPlain) &&
		values.length <= MAX_ENUM_VALUES &&
		[...names, ...values, ...Object.keys(root.$defs ?? {})].join('').length <= MAX_CHARACTERS &&
		enums.every(
			(list) => list.length <= LONG_ENUM.values || list.join('').length <= LONG_ENUM.maxCharacters,
		) &&
		countLevels(root) <= most.levels
	);
}

/** Objects and lists inside each other, through references. A recursion counts once. */
function countLevels(root: Schema): number {
	const levelsByName = new Map<string, number>();
	const count = (schema: Schema): number => {
		if (!schema.$ref) {
			const own = schema.type === 'object' || schema.type === 'array' ? 1 : 0;
			return own + Math.max(0, ...subschemas(schema).map(count));
		}
		const name = refName(schema.$ref);
		if (!levelsByName.has(name)) levelsByName.set(name, 0).set(name, count(root.$defs![name]!));
		return levelsByName.get(name)!;
	};
	return count(omit(root, '$defs'));
}
