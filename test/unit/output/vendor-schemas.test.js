const {
	toAnthropicSchema,
} = require('../../../src/batch/adapters/vendors/anthropic/to-anthropic-schema');
const { toGeminiSchema } = require('../../../src/batch/adapters/vendors/gemini/to-gemini-schema');
const {
	toMistralSchema,
} = require('../../../src/batch/adapters/vendors/mistral/to-mistral-schema');
const { toOpenAiSchema } = require('../../../src/batch/adapters/vendors/openai/to-openai-schema');
const { schemaFromFields } = require('../../../src/batch/output');
const { numbered, object, ref, text } = require('./builders');

const ADAPTERS = [toOpenAiSchema, toAnthropicSchema, toGeminiSchema, toMistralSchema];

test('OpenAI gets closed objects whose optional properties are required and nullable', () => {
	expect(toOpenAiSchema(object({ a: text, b: { enum: ['x'] } }, []))).toEqual({
		strict: true,
		schema: {
			...object({
				a: { type: ['string', 'null'] },
				b: { anyOf: [{ ...text, enum: ['x'] }, { type: 'null' }] },
			}),
			additionalProperties: false,
		},
	});
});

test('a dropped constraint is told to the model', () => {
	const { properties } = toAnthropicSchema(
		object({ a: { type: 'integer', description: 'Stars', maximum: 5 } }),
	);
	expect(properties.a).toEqual({
		type: 'integer',
		description: 'Stars\nMust also satisfy this JSON Schema: {"maximum":5}',
	});
});

test('union branches take the properties that they share', () => {
	const contact = {
		...object({ mail: text, phone: text }, []),
		oneOf: [{ required: ['mail'] }, { required: ['phone'] }],
	};
	expect(toAnthropicSchema(object({ contact })).properties.contact.anyOf).toMatchObject([
		object({ mail: text, phone: text }, ['mail']),
		object({ mail: text, phone: text }, ['phone']),
	]);
});

test('closing an object leaves room for a property that only a condition names', () => {
	const schema = {
		...object({ a: text }),
		if: object({ a: { const: 'x' } }),
		then: object({ b: text }),
	};
	expect(toAnthropicSchema(schema)).toMatchObject(object({ a: text, b: text }, ['a']));
});

test("Gemini gets OpenAPI's form, with references written out", () => {
	const schema = {
		...object({
			to: { ...ref('place'), description: 'Goal' },
			from: { anyOf: [ref('place'), { type: 'null' }] },
		}),
		$defs: { place: { type: 'string', description: 'A city' } },
	};
	expect(toGeminiSchema(schema)).toEqual({
		type: 'OBJECT',
		properties: {
			to: { type: 'STRING', description: 'Goal\nA city' },
			from: { type: 'STRING', description: 'A city', nullable: true },
		},
		required: ['to', 'from'],
		propertyOrdering: ['to', 'from'],
	});
});

test('a tuple becomes a bounded list', () => {
	const prefixItems = [text, { type: 'number' }];
	const schema = object({ pair: { type: 'array', items: prefixItems } });
	expect(toOpenAiSchema(schema).schema.properties.pair).toMatchObject({
		items: { anyOf: prefixItems },
		maxItems: 2,
	});
});

test.each([[{ type: 'object' }], [{ type: 'object', additionalProperties: text }], [{}]])(
	'the free-form %j is never closed',
	(free) => {
		const schema = object({ free });
		for (const adapt of [toOpenAiSchema, toMistralSchema])
			expect(adapt(schema)).toMatchObject({ strict: false, schema });
		expect([toGeminiSchema(schema), toAnthropicSchema(schema)]).toEqual([null, null]);
	},
);

test('recursion goes only where it is accepted', () => {
	const tree = (required) =>
		object({ children: { type: 'array', items: { $ref: '#' } } }, required);
	expect(toOpenAiSchema(tree()).strict).toBe(true);
	expect(toMistralSchema(tree()).strict).toBe(false);
	expect([toGeminiSchema(tree([])), toAnthropicSchema(tree([]))]).toEqual([null, null]);
});

test('recursion through allOf ends in a reference', () => {
	const schema = object({ child: { allOf: [{ $ref: '#' }, object({ age: text })] } }, []);
	expect(toOpenAiSchema(schema)).toMatchObject({
		strict: true,
		schema: { $defs: { 'merged-0': { required: ['child', 'age'] } } },
	});
});

test("past OpenAI's caps the schema is sent as not strict", () => {
	const choices = (count) => object({ a: { enum: Object.keys(numbered(count, String)) } });
	const nested = (levels) => (levels === 0 ? text : object({ a: nested(levels - 1) }));
	expect(
		[choices(1000), choices(1001), nested(10), nested(11)].map(
			(schema) => toOpenAiSchema(schema).strict,
		),
	).toEqual([true, false, true, false]);
});

test('Anthropic takes 40 optional fields by using both of its caps, and no more', () => {
	const form = (count) =>
		schemaFromFields(
			Object.values(numbered(count, (i) => ({ name: `p${i}`, type: 'string', required: false }))),
		);
	const { properties, required } = toAnthropicSchema(form(40));
	expect(required).toHaveLength(16);
	expect(Object.keys(properties).filter((name) => Array.isArray(properties[name].type))).toEqual(
		required,
	);
	expect(toAnthropicSchema(form(41))).toBeNull();
});

describe('fan-out', () => {
	const doubling = (link) => ({
		...object({ a: ref('p0') }),
		$defs: numbered(40, (i) =>
			i === 39 ? object({ a: text }) : object({ a: link(`p${i + 1}`), b: link(`p${i + 1}`) }),
		),
	});

	test.each(ADAPTERS)('%p does not multiply references', (adapt) => {
		expect(
			JSON.stringify(adapt(doubling((name) => ({ ...ref(name), description: 'Part' })))).length,
		).toBeLessThan(20_000);
	});

	test('merging that would explode is not done', () => {
		const schema = doubling((name) => ({ ...ref(name), minProperties: 1 }));
		expect(toAnthropicSchema(schema)).toBeNull();
		expect(toOpenAiSchema(schema).strict).toBe(false);
	});
});
