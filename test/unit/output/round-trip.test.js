const fc = require('fast-check');

const {
	toAnthropicSchema,
} = require('../../../src/batch/adapters/vendors/anthropic/to-anthropic-schema');
const { toGeminiSchema } = require('../../../src/batch/adapters/vendors/gemini/to-gemini-schema');
const {
	toMistralSchema,
} = require('../../../src/batch/adapters/vendors/mistral/to-mistral-schema');
const {
	toAzureSchema,
	toOpenAiSchema,
} = require('../../../src/batch/adapters/vendors/openai/to-openai-schema');
const rules = require('../../fake-vendor/rules/schemas');
const { valueFor } = require('../../fake-vendor/value-for');
const { answer, compile, object, ref, text } = require('./builders');

const $defs = {
	place: object({ city: text, zip: { type: 'integer' } }, ['city']),
	tone: { enum: ['Calm', 'Angry'] },
	tree: object({ name: text, children: { type: 'array', items: ref('tree') } }, ['name']),
};

/** Every vendor can enforce these, so its answers must pass. */
const ENFORCED = [
	text,
	{ type: 'boolean' },
	{ type: ['integer', 'string', 'null'] },
	{ const: 'x' },
	{ enum: ['a', 2, null] },
	{ ...text, nullable: true },
	ref('place'),
	ref('tree'),
	{ ...ref('tone'), description: 'Tone' },
	{ ...ref('place'), nullable: true },
	{ allOf: [ref('place'), object({ floor: text }, [])] },
];

/** Some vendor has to drop these, so its answers may fail. */
const DROPPED = [
	{ type: 'number', exclusiveMinimum: 1, maximum: 9, multipleOf: 2, default: 2 },
	{ ...text, minLength: 2, pattern: '^\\bA', format: 'uri' },
	{ const: true },
	{ ...text, not: { const: 'a' } },
	{ type: 'array', items: [text, ref('place')], minItems: 2, uniqueItems: true },
	{ type: 'object', patternProperties: { '^a': text } },
	{ type: 'array' },
	object({ anything: {} }),
	{ ...text, format: 'date', nullable: true },
	{ enum: [{ a: 1 }] },
	{ ...object({ a: text }, []), if: { required: ['a'] }, then: object({ b: text }) },
];

function schemasOf(leaves) {
	const { schema } = fc.letrec((tie) => ({
		schema: fc.oneof(
			{ maxDepth: 3 },
			fc.constantFrom(...leaves),
			tie('schema').map((items) => ({ type: 'array', items })),
			fc
				.array(fc.tuple(tie('schema'), fc.boolean()), { minLength: 1, maxLength: 3 })
				.map((entries) =>
					object(
						Object.fromEntries(entries.map(([property], index) => [`p${index}`, property])),
						entries.flatMap(([, required], index) => (required ? [`p${index}`] : [])),
					),
				),
			fc.tuple(tie('schema'), tie('schema')).map((bodies) => ({
				oneOf: bodies.map((body, index) =>
					object({ kind: { const: `k${index}` }, body }, ['kind']),
				),
			})),
		),
	}));
	return schema.map((root) => ({ ...root, $defs }));
}

/** The fake vendor always takes a union's first branch, so this picks one for it, null included. */
function pickBranches(schema, picks) {
	let turn = 0;
	return JSON.parse(JSON.stringify(schema), (key, value) =>
		['anyOf', 'type'].includes(key) && Array.isArray(value)
			? [value[picks[turn++ % picks.length] % value.length]]
			: value,
	);
}

const strict = (adapt) => (schema) => ({ schema: adapt(schema), strict: true });

describe.each([
	['OpenAI', toOpenAiSchema, rules.checkStrictSchema],
	['Anthropic', strict(toAnthropicSchema), rules.checkAnthropicSchema],
	['Gemini', strict(toGeminiSchema), rules.checkGeminiOpenApiSchema],
	['Azure', toAzureSchema, rules.checkAzureSchema],
	['Mistral', toMistralSchema, rules.checkLooseSchema],
])('%s', (_, adapt, checkRules) => {
	/** Null where the schema goes only in the prompt. */
	async function send(source) {
		const output = await compile(source);
		const sent = adapt(output.spec.schema);
		if (!sent.schema) return null;
		(sent.strict ? checkRules : rules.checkLooseSchema)(sent.schema, 'schema');
		return { output, ...sent };
	}

	test('accepts every schema that its adapter sends', async () => {
		const accepted = async (source) => fc.pre((await send(source)) !== null);
		await fc.assert(fc.asyncProperty(schemasOf([...ENFORCED, ...DROPPED]), accepted), {
			seed: 1,
			numRuns: 100,
		});
	});

	test('gives answers that pass the original schema', async () => {
		const passes = async (source, picks) => {
			const sent = await send(source);
			fc.pre(sent?.strict);
			const value = valueFor(pickBranches(sent.schema, picks), 'Hi');
			expect(sent.output.check(answer(value))).toMatchObject({ ok: true });
		};
		const picks = fc.array(fc.nat(5), { minLength: 1 });
		await fc.assert(fc.asyncProperty(schemasOf(ENFORCED), picks, passes), {
			seed: 1,
			numRuns: 100,
		});
	});
});
