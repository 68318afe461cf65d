import type { ErrorObject, Options, ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { fullFormats } from 'ajv-formats/dist/formats.js';

import { LlmBatchInputError, type JsonValue } from '../contract';
import { isObject } from './json';
import { COMMON_FORMATS } from './keywords';
import { allSchemas, type Schema } from './schema';

export type Validator = Awaited<ReturnType<typeof createValidator>>;

const SCHEMA_ID = 'answer';
/** The format checks backtrack, which is harmless only on short text. */
const MAX_FORMATTED_CHARACTERS = 4096;
/** Unions behind references can take exponential time, so the references followed are counted. */
const STEPS = { base: 20_000, perCharacter: 20, most: 1_000_000 };

export async function createValidator(source: Schema) {
	// Through JSON, so that no two places share an object.
	const schema = JSON.parse(JSON.stringify(source)) as Schema;
	const parts = allSchemas(schema);
	const patterns = await compilePatterns(parts);
	// An absolute reference lets any part be compiled by itself.
	for (const part of parts) if (part.$ref) part.$ref = SCHEMA_ID + part.$ref;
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

async function compilePatterns(parts: Schema[]) {
	const sources = parts.flatMap(({ pattern, patternProperties = {} }) => [
		...(typeof pattern === 'string' ? [pattern] : []),
		...Object.keys(patternProperties),
	]);
	const patterns = new Map<string, { test(text: string): boolean; toString(): string }>();
	if (sources.length === 0) return patterns;
	const { RE2JS } = await import('re2js');
	for (const source of new Set(sources)) {
		try {
			const flags = /\(\?<[=!]/.test(source) ? RE2JS.LOOKBEHINDS : 0;
			const compiled = RE2JS.compile(RE2JS.translateRegExp(source), flags);
			// Ajv tells patterns apart by their `toString`.
			patterns.set(source, { test: (text) => compiled.test(text), toString: () => `/${source}/` });
		} catch (error) {
			throw new LlmBatchInputError(
				`'JSON Schema' has a pattern that cannot be run, ${source}: ${(error as Error).message}`,
				'Write it without lookaheads, backreferences and counts above 1000, or state the rule in "description"',
			);
		}
	}
	return patterns;
}

const FORMATS: Options['formats'] = {
	int32: fullFormats.int32,
	int64: fullFormats.int64,
	// The library's own expression for this one takes exponential time.
	url: (text) =>
		text.length <= MAX_FORMATTED_CHARACTERS &&
		/^(https?|ftp):\/\/\S+$/i.test(text) &&
		URL.canParse(text),
};
for (const name of [...COMMON_FORMATS, 'uri', 'uri-reference', 'json-pointer'] as const) {
	type TextCheck = RegExp | ((text: string) => boolean);
	const format = fullFormats[name] as TextCheck | { validate: TextCheck };
	const check = 'validate' in format ? format.validate : format;
	const test = typeof check === 'function' ? check : (text: string) => check.test(text);
	FORMATS[name] = (text) => text.length <= MAX_FORMATTED_CHARACTERS && test(text);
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
