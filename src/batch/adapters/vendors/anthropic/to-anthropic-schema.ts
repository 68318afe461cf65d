import type { JsonSchema } from '../../../contract';
import { COMMON_FORMATS } from '../../../output/keywords';
import { allSchemas, findCycle, subschemas, type Schema } from '../../../output/schema';
import { adaptSchema } from '../../schema/adapt-schema';
import { among, isScalarList, isSimplePattern, type Dialect } from '../../schema/dialect';
import { isUnion, withNull, withoutNull } from '../../schema/unions';

const ANTHROPIC: Dialect = {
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

/** Null where Anthropic cannot enforce the schema. */
export function toAnthropicSchema(schema: JsonSchema): JsonSchema | null {
	const adapted = adaptSchema(schema, ANTHROPIC);
	const fits = adapted && !findCycle(adapted.$defs ?? {}, subschemas) && fitCaps(adapted);
	return fits ? (adapted as JsonSchema) : null;
}

/** "No value" can be an absent property or a null. Each way has its cap, so both are used. False if they do not suffice. */
function fitCaps(root: Schema): boolean {
	const countUnions = () => allSchemas(root).filter(isUnion).length;
	const optional = allSchemas(root).flatMap(({ properties = {}, required = [] }) =>
		Object.keys(properties)
			.filter((name) => !required.includes(name))
			.map((name) => ({ name, properties, required })),
	);
	if (optional.length <= MAX_OPTIONAL && countUnions() <= MAX_UNIONS) return true;

	for (const { name, properties } of optional) properties[name] = withoutNull(properties[name]!);
	// A property that is a union anyway takes a null at no cost.
	const cost = ({ name, properties }: (typeof optional)[number]) =>
		isUnion(properties[name]!) ? 0 : 1;
	const excess = optional.toSorted((a, b) => cost(a) - cost(b)).slice(0, -MAX_OPTIONAL);
	for (const { name, properties, required } of excess) {
		properties[name] = withNull(properties[name]!);
		required.push(name);
	}
	return countUnions() <= MAX_UNIONS;
}
