import type { JsonSchema } from '../../../contract';
import { COMMON_FORMATS } from '../../../output/keywords';
import { allSchemas, findCycle, subschemas, type Schema } from '../../../output/schema';
import { adaptSchema } from '../../schema/adapt-schema';
import {
	among,
	isScalarList,
	isSimplePattern,
	UnsupportedSchemaError,
	type Dialect,
} from '../../schema/dialect';
import { isUnion, withNull, withoutNull } from '../../schema/unions';

const ANTHROPIC: Dialect = {
	vendor: 'Anthropic',
	keywords: {
		enum: isScalarList,
		pattern: isSimplePattern,
		format: among(...COMMON_FORMATS, 'uri'),
		minItems: among(0, 1),
	},
	optionalProperties: true,
	describedRefs: true,
};

const MAX_OPTIONAL = 24;
const MAX_UNIONS = 16;

export function toAnthropicSchema(schema: JsonSchema): JsonSchema {
	const adapted = adaptSchema(schema, ANTHROPIC);
	const recursive = findCycle(adapted.$defs ?? {}, subschemas);
	if (recursive) {
		throw new UnsupportedSchemaError(
			ANTHROPIC,
			`a schema that contains itself (at "${recursive}")`,
			'Write out as many levels as you need, or ask for a flat list in which each entry names its parent',
		);
	}
	fitCaps(adapted);
	return adapted as JsonSchema;
}

/** "No value" can be an absent property or a null. Each way has its cap, so both are used. */
function fitCaps(root: Schema): void {
	const countUnions = () => allSchemas(root).filter(isUnion).length;
	const optional = allSchemas(root).flatMap(({ properties = {}, required = [] }) =>
		Object.keys(properties)
			.filter((name) => !required.includes(name))
			.map((name) => ({ name, properties, required })),
	);
	const unionsAsWritten = countUnions();
	if (optional.length <= MAX_OPTIONAL && unionsAsWritten <= MAX_UNIONS) return;

	for (const { name, properties } of optional) properties[name] = withoutNull(properties[name]!);
	// A property that is a union anyway takes a null at no cost.
	const cost = ({ name, properties }: (typeof optional)[number]) =>
		isUnion(properties[name]!) ? 0 : 1;
	const excess = optional.toSorted((a, b) => cost(a) - cost(b)).slice(0, -MAX_OPTIONAL);
	for (const { name, properties, required } of excess) {
		properties[name] = withNull(properties[name]!);
		required.push(name);
	}
	if (countUnions() > MAX_UNIONS) {
		throw new UnsupportedSchemaError(
			ANTHROPIC,
			`more than ${MAX_OPTIONAL} optional fields plus ${MAX_UNIONS} that are nullable or have several types; this output has ${optional.length} and ${unionsAsWritten}`,
			'Make more of the fields required, each with a single type',
		);
	}
}
