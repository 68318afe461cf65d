import type { JsonSchema } from '../../../contract';
import { findCycle, omit, subschemas, type Schema } from '../../../output/schema';
import { adaptSchema } from '../../schema/adapt-schema';
import { among, BOUNDS, UnsupportedSchemaError, type Dialect } from '../../schema/dialect';

const GEMINI: Dialect = {
	vendor: 'Gemini',
	keywords: {
		enum: (values) =>
			(values as unknown[]).every((value) => ['string', 'number'].includes(typeof value)),
		format: among('date-time', 'date', 'time'),
		...BOUNDS,
	},
	optionalProperties: true,
	freeForm: true,
	tuples: true,
};

export function toGeminiSchema(schema: JsonSchema): JsonSchema {
	const adapted = adaptSchema(schema, GEMINI);
	const recursive = findCycle(adapted.$defs ?? {}, exceptOptionalProperties);
	if (recursive) {
		throw new UnsupportedSchemaError(
			GEMINI,
			`a schema that contains itself other than through an optional property (at "${recursive}")`,
			'Hold the "$ref" in a property that is not in "required"',
		);
	}
	return adapted as JsonSchema;
}

function exceptOptionalProperties(schema: Schema): Schema[] {
	const required = schema.required?.map((name) => schema.properties![name]!) ?? [];
	return [...required, ...subschemas(omit(schema, 'properties'))];
}
