import type { ErrorObject, ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';

import { LlmBatchInputError, type JsonValue } from '../contract';
import { compilePatterns } from './compile-patterns';
import { FORMATS } from './formats';
import { isObject } from './json';
import { allSchemas, type Schema } from './schema';

export type Validator = Awaited<ReturnType<typeof createValidator>>;

const SCHEMA_ID = 'answer';
/** Unions behind references can take exponential time, so the references followed are counted. */
const STEPS = { base: 20_000, perCharacter: 20, most: 1_000_000 };

export async function createValidator(source: Schema) {
	// Through JSON, so that no two places share an object.
	const schema = JSON.parse(JSON.stringify(source)) as Schema;
	const patterns = await compilePatterns(schema);
	// An absolute reference lets any part be compiled by itself.
	for (const part of allSchemas(schema)) if (part.$ref) part.$ref = SCHEMA_ID + part.$ref;
	for (const definition of Object.values(schema.$defs ?? {})) {
		if (allSchemas(definition).some((part) => part.$ref)) definition.countsAsStep = true;
	}

	let stepsLeft = 0;
	const step = () => {
		if (--stepsLeft < 0) throw new RangeError('the schema has too many nested alternatives');
		return true;
	};
	const ajv = new Ajv2020({
		strict: false,
		logger: false,
		meta: false,
		validateSchema: false,
		inlineRefs: false,
		ownProperties: true,
		// Otherwise 19.99 is not a multiple of 0.01.
		multipleOfPrecision: 6,
		formats: FORMATS,
		code: { regExp: Object.assign((pattern: string) => patterns.get(pattern)!, { code: 're2' }) },
	});
	ajv.removeKeyword('uniqueItems');
	ajv.addKeyword({
		keyword: 'uniqueItems',
		type: 'array',
		errors: false,
		error: { message: 'must not repeat an item' },
		// The built-in check compares every pair of items.
		validate: (unique: boolean, items: JsonValue[]) =>
			!unique || new Set(items.map(canonicalJson)).size === items.length,
	});
	ajv.addKeyword({
		keyword: 'countsAsStep',
		before: '$ref',
		errors: false,
		validate: step,
	});

	let validateAnswer: ValidateFunction;
	try {
		validateAnswer = ajv.addSchema(schema, SCHEMA_ID).compile(schema);
	} catch (error) {
		const { name, message } = error as Error;
		throw new LlmBatchInputError(
			`'JSON Schema' cannot be compiled: ${name === 'RangeError' ? 'its references go too deep' : message}`,
			'Correct or simplify the schema',
		);
	}
	return {
		/** The copy of the schema whose parts `fits` takes. */
		schema,
		/** Renews the allowance of work. Past it, `step` and `fits` throw. */
		beginAnswer(characters: number) {
			stepsLeft = Math.min(STEPS.base + STEPS.perCharacter * characters, STEPS.most);
		},
		step,
		fits: (part: Schema, value: JsonValue): boolean =>
			(part === schema ? validateAnswer : ajv.compile(part))(value),
		/** Why the last value did not fit the whole schema. */
		explain: () => explain(validateAnswer.errors ?? []),
		matches: (pattern: string, text: string) => patterns.get(pattern)!.test(text),
	};
}

function canonicalJson(value: JsonValue): string {
	if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
	if (!isObject(value)) return JSON.stringify(value);
	const members = Object.keys(value)
		.sort()
		.map((key) => JSON.stringify(key) + canonicalJson(value[key]!));
	return `{${members.join()}}`;
}

/** A union reports every branch. The deepest fault is from the branch that came closest. */
function explain(errors: ErrorObject[]): string {
	const depth = (error: ErrorObject) => error.instancePath.split('/').length;
	const { instancePath, message, params } = errors.reduce((best, error) =>
		depth(error) > depth(best) ? error : best,
	);
	const detail: unknown = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
	const suffix = detail === undefined ? '' : `: ${JSON.stringify(detail).slice(0, 200)}`;
	return `${instancePath ? `"${instancePath.slice(1)}"` : 'it'} ${message}${suffix}`;
}
