const { parseSchema } = require('../../../src/batch/output');
const { inputError, numbered, object, ref, text } = require('./builders');

const plain = object({ a: text });

test.each([
	[JSON.stringify(plain)],
	[{ name: 'answer', strict: true, schema: plain }],
	[{ type: 'json_schema', json_schema: { name: 'answer', schema: plain } }],
	[{ response_format: { type: 'json_schema', json_schema: { name: 'answer', schema: plain } } }],
	[{ text: { format: { type: 'json_schema', name: 'answer', schema: plain } } }],
	[{ type: 'function', function: { name: 'answer', description: 'Files it', parameters: plain } }],
	[{ type: 'function', name: 'answer', parameters: plain }],
	[{ name: 'answer', input_schema: plain }],
	[{ responseMimeType: 'application/json', responseSchema: plain }],
	[{ name: 'answer', schema: { a: text } }],
])('finds the schema in %j', (input) => {
	expect(parseSchema(input)).toEqual(plain);
});

test.each([
	['an example', { type: 'invoice', items: [{ sku: 1 }] }, /not a schema/],
	['a misspelt type', object({ a: { type: 'strng' } }), /"type" \(at \/properties\/a\)/],
	['a value in place of a schema', object({ a: 'Ada' }), /where a schema belongs/],
	['a required name outside a list', { ...plain, required: 'a' }, /"required"/],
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
