import type { JsonSchema } from '../../../contract';
import { findCycle, subschemas } from '../../../output/schema';
import { BOUNDS, isScalarList, type Dialect } from '../../schema/dialect';
import { strictOrLoose } from '../../schema/strict-or-loose';

/** Mistral publishes no list of keywords and is reported to refuse `format`, so only the plainest are sent. */
const MISTRAL: Dialect = {
	keywords: { enum: isScalarList, ...BOUNDS },
	optionalProperties: true,
};

export function toMistralSchema(schema: JsonSchema) {
	return strictOrLoose(schema, MISTRAL, ({ $defs = {} }) => !findCycle($defs, subschemas));
}
