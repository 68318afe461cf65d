const fc = require('fast-check');

const { parseSchema, schemaFromExample } = require('../../../src/batch/output');
const { inputError, object, text } = require('./builders');

test('merges the items of a list, making optional what some lack', () => {
	expect(schemaFromExample('[{"a": 1, "b": null}, {"a": 2}]').items).toEqual({
		...object({ a: { type: 'number' }, b: { anyOf: [text, { type: 'null' }] } }, ['a']),
		additionalProperties: false,
	});
});

test.each([
	['', /'JSON Example' is empty/],
	['{"a": 1', /'JSON Example' is not valid JSON.*line 1/],
	['{}', /shows no value/],
	[object({ a: { ...text, enums: ['a'] } }), /holds a schema.*"enums"/],
	[{ type: 'object', propertes: { a: text } }, /holds a schema.*"propertes"/],
	['{"a": {"__proto__": 1}}', /reserved.*at \/a/],
	[
		{ ...object({ a: text }), required: ['b'] },
		/^'JSON Example' holds a schema, which requires "b"/,
	],
])('refuses %j', (example, message) => {
	expect(() => schemaFromExample(example)).toThrow(inputError(message));
});

const plain = object({ a: text });

test.each([
	[plain, plain],
	[{ properties: { a: text } }, { properties: { a: text } }],
	[{ a: text }, plain],
	[{ a: text, required: ['a'] }, plain],
	[[{ a: text }], { type: 'array', items: plain }],
	[object({ a: 'string' }), plain],
	[{ name: 'answer', strict: true, schema: plain }, plain],
	[{ type: 'function', function: { name: 'answer', parameters: plain } }, plain],
	[
		{ ...text, enum: ['a'] },
		{ ...text, enum: ['a'] },
	],
	[{ anyOf: [plain, text] }, { anyOf: [plain, text] }],
])('reads the pasted schema %j as one', (pasted, schema) => {
	expect(schemaFromExample(pasted)).toEqual(schema);
});

test.each([
	[{ type: 'string', description: 'A guitar part' }],
	[{ type: 'object', name: 'Chair' }],
	[{ type: 'Feature', properties: { name: 'Oslo' } }],
	[{ type: 'invoice', items: [{ type: 'fee', amount: 1 }] }],
	[{ block: { type: 'text' } }],
	[{ column: { name: 'age', type: 'integer' } }],
	[{ name: 'string', age: 'number' }],
	[{ table: 'users', schema: plain }],
])('keeps %j as an example', (example) => {
	expect(schemaFromExample(example)).toMatchObject({
		required: Object.keys(example),
		additionalProperties: false,
	});
});

test('the schema of any example passes the check of a new job unchanged', () => {
	const name = fc.constantFrom('a', 'type', 'items', 'properties', 'required', '$ref', 'enums');
	const { value } = fc.letrec((tie) => ({
		value: fc.oneof(
			{ maxDepth: 3 },
			fc.constantFrom('a', 1, true, null),
			fc.array(tie('value'), { maxLength: 2 }),
			fc.dictionary(name, tie('value'), { maxKeys: 3 }),
		),
	}));
	const passes = (example) => {
		const schema = schemaFromExample(example);
		expect(schema.required).toEqual(Object.keys(example));
		expect(JSON.stringify(parseSchema(schema))).toBe(JSON.stringify(schema));
	};
	fc.assert(fc.property(fc.dictionary(name, value, { minKeys: 1 }), passes), {
		seed: 1,
		numRuns: 500,
	});
});

test.each([
	['number', { type: 'number' }],
	['Boolean', { type: 'boolean' }],
	['integer 1-5', { type: 'integer' }],
	['float (0 to 1)', { type: 'number' }],
	['boolean: true if urgent', { type: 'boolean' }],
	['number or null', { type: ['number', 'null'] }],
	['string | null', { type: ['string', 'null'] }],
	['string[]', { type: 'array', items: text }],
	['array', { type: 'array', items: text }],
	[['number'], { type: 'array', items: { type: 'number' } }],
	['Number 10 Downing Street', text],
	['number of the invoice', text],
	['double', text],
	['date', text],
	[['string', 'number'], { type: 'array', items: text }],
])('the sample value %j means %j', (sample, meant) => {
	expect(schemaFromExample({ a: sample }).properties.a).toEqual(meant);
});

test.each(['type', 'dataType', 'column_types', 'kind'])('"number" is a text under %s', (name) => {
	expect(schemaFromExample({ id: 1, [name]: 'number' }).properties[name]).toEqual(text);
	expect(schemaFromExample({ id: 1, [name]: ['number'] }).properties[name].items).toEqual(text);
});
