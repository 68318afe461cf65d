const { parseSchema, schemaFromExample, schemaFromFields } = require('../../../src/batch/output');
const { check, inputError, numbered, object, ref, text } = require('./builders');

describe('schemaFromFields', () => {
	const schema = schemaFromFields([
		{
			name: ' stars ',
			type: 'integer',
			allowedValues: [{ value: '1', description: 'Poor' }, { value: '5' }],
		},
		{ name: 'tags', type: 'list', description: 'Topics', allowedValues: [{ value: 'card' }] },
		{ name: 'due', type: 'date', required: false },
	]);

	test('types allowed values and shows their descriptions to the model', () => {
		expect(schema.properties.stars).toEqual({
			type: 'integer',
			enum: [1, 5],
			description: '1: Poor',
		});
		expect(schema.properties.tags.items.enum).toEqual(['card']);
	});

	test.each([[{}], [{ due: null }]])(
		'gives null for an optional field answered as %j',
		async (due) => {
			expect((await check(schema, { stars: 5, tags: [], ...due })).value).toEqual({
				stars: 5,
				tags: [],
				due: null,
			});
		},
	);

	test('refuses an answer with an impossible date', async () => {
		expect((await check(schema, { stars: 5, tags: [], due: '2027-02-30' })).message).toMatch(
			/"due".*date/,
		);
	});

	const allowing = (type, value) => [{ name: 'a', type, allowedValues: [{ value }] }];
	test.each([
		[[], /No output field/],
		[[{ name: ' ', type: 'string' }], /field 1 has no name/],
		[[{ name: '__proto__', type: 'string' }], /reserved/],
		[
			[
				{ name: 'a', type: 'string' },
				{ name: 'a ', type: 'date' },
			],
			/Two output fields/,
		],
		[[{ name: 'a', type: 'toString' }], /unknown type/],
		[allowing('integer', '1.5'), /"1.5"/],
		[allowing('number', ''), /allowed value ""/],
		[allowing('date', '2027-02-30'), /"2027-02-30"/],
		[allowing('boolean', 'yes'), /"yes"/],
	])('refuses %j', (fields, message) => {
		expect(() => schemaFromFields(fields)).toThrow(inputError(message));
	});
});

describe('schemaFromExample', () => {
	test('merges the items of a list, making optional what some lack', () => {
		expect(schemaFromExample('[{"a": 1, "b": null}, {"a": 2}]').items).toEqual({
			...object({ a: { type: 'number' }, b: { anyOf: [text, { type: 'null' }] } }, ['a']),
			additionalProperties: false,
		});
	});

	test.each([
		['', /'JSON Example' is empty/],
		['{"a": 1,}', /'JSON Example' is not valid JSON.*position 8/],
		['{}', /shows no value/],
		['{"a": {"__proto__": 1}}', /reserved.*at \/a/],
		[object({ a: text }), /holds a schema/],
	])('refuses %j', (example, message) => {
		expect(() => schemaFromExample(example)).toThrow(inputError(message));
	});
});

describe('parseSchema', () => {
	const plain = object({ a: text });

	test.each([
		[JSON.stringify(plain)],
		[{ name: 'answer', strict: true, schema: plain }],
		[{ type: 'json_schema', json_schema: { name: 'answer', schema: plain } }],
	])('finds the schema in %j', (input) => {
		expect(parseSchema(input)).toEqual(plain);
	});

	test.each([
		['an example', { type: 'invoice', items: [{ sku: 1 }] }, /not a schema/],
		['a misspelt type', object({ a: { type: 'str' } }), /"type" \(at \/properties\/a\)/],
		['a type in place of a schema', object({ a: 'string' }), /where a schema belongs/],
		['required on a property', object({ a: { ...text, required: true } }), /"required"/],
		['an external reference', object({ a: { $ref: 'other.json#/a' } }), /another document/],
		['a dangling reference', object({ a: ref('constructor') }), /not there/],
		['crossed bounds', { type: 'number', minimum: 2, maximum: 1 }, /no room/],
		['an enum of the wrong type', { type: 'integer', enum: ['1'] }, /allows no answer/],
		['conflicting types', { allOf: [text, { type: 'number' }] }, /allows no answer/],
		[
			'a forbidden required name',
			{ ...object({}, ['a']), additionalProperties: false },
			/"a" is required/,
		],
		['a reference loop', { anyOf: [{ $ref: '#' }, text] }, /without end/],
		['endless required nesting', object({ next: { $ref: '#' } }), /without end/],
		['too much text', { ...text, description: 'x'.repeat(200_000) }, /limit is 200000/],
		['too much nesting', `${'{"items":'.repeat(9000)}{}${'}'.repeat(9000)}`, /64 levels/],
		['too many properties', object(numbered(1001, () => text)), /more than 1000/],
		[
			'too many definitions',
			{ ...object(numbered(501, (i) => ref(`p${i}`))), $defs: numbered(501, () => text) },
			/more than 500/,
		],
	])('refuses %s', (_name, schema, message) => {
		expect(() => parseSchema(schema)).toThrow(inputError(message));
	});
});
