const { parseSchema } = require('../../../src/batch/output');
const { answer, compile, inputError, object, ref, text } = require('./builders');

const label = { label: text };

const SLIPS = [
	[{ type: 'object', propertes: label }, /"propertes", probably for "properties"/],
	[{ type: 'object', fields: label }, /"fields", probably for "properties"/],
	[{ ...text, enums: ['a'] }, /"enums", probably for "enum"/],
	[{ ...text, choices: ['a'] }, /"choices", probably for "enum"/],
	[{ ...text, max_length: 3 }, /"max_length", probably for "maxLength"/],
	[{ type: 'number', max: 3 }, /"max", probably for "maximum"/],
	[{ type: 'array', item: text }, /"item", probably for "items"/],
	[{ type: 'object', properties: label, Required: ['label'] }, /"Required", probably/],
	[{ type: 'object', label: text }, /field "label" outside "properties"/],
	[{ type: 'object', label: 'string' }, /field "label" outside "properties"/],
	[{ type: 'object', when: { type: 'date' } }, /field "when" outside "properties"/],
	[{ ...object(label), score: { type: 'number' } }, /field "score" outside "properties"/],
	[{ ...object(label), when: { type: 'date' } }, /field "when" outside "properties"/],
	[{ ...text, next: text }, /field "next" outside "properties"/],
	[object(label, ['lable']), /requires "lable", probably for "label"/],
	[{ ...object(label, []), anyOf: [{ required: ['Label'] }] }, /"Label", probably for "label"/],
	[object(label, ['label', 'reason']), /requires "reason", which "properties" does not list/],
	[{ type: 'array', properties: label }, /"properties" on the type array/],
	[
		{ type: 'array', items: object(label, []), required: ['label'] },
		/"required" on the type array/,
	],
	[{ type: 'object', items: text }, /"items" on the type object/],
	[{ ...text, minimum: 1, maximum: 5 }, /"minimum" on the type string/],
	[{ type: 'array', items: text, maxLength: 3 }, /"maxLength" on the type array/],
	[{ type: ['integer', 'null'], maxLength: 3 }, /"maxLength" on the type integer or null/],
	[{ type: 'array', items: text, pattern: '^a' }, /"pattern" on the type array/],
	[{ ...text, maxItems: 3 }, /"maxItems" on the type string/],
	[{ ...text, desc: 'The topic' }, /"desc", probably for "description"/],
	[{ ...text, instructions: 'The topic' }, /"instructions", probably for "description"/],
];

const PLACES = [
	(part) => part,
	(part) => object({ list: { type: 'array', items: part } }),
	(part) => object({ either: { anyOf: [part, { type: 'null' }] } }),
	(part) => ({ ...object({ a: ref('part') }), $defs: { part } }),
];

test.each(SLIPS)('refuses %j at any depth', (slip, message) => {
	for (const put of PLACES) expect(() => parseSchema(put(slip))).toThrow(inputError(message));
});

test.each(SLIPS)('a stored job with %j still has its answers checked', async (slip) => {
	const output = await compile(object({ ok: { type: 'boolean' }, slip }, ['ok']));
	expect(output.check(answer({ ok: true })).ok).toBe(true);
	expect(output.check(answer({ ok: 1 })).ok).toBe(false);
});

test.each([
	[{ ...object(label, ['lable']), additionalProperties: false }, /"lable".*"label" in its place/],
	[{ propertes: label }, /"propertes" probably means "properties"/],
	[{ tpye: 'string' }, /"tpye" probably means "type"/],
	[object({ a: { tpye: 'string' } }), /"tpye", probably for "type"/],
	[{ type: 'object', title: text }, /field "title" outside "properties"/],
	[{ properties: label, score: { type: 'number' } }, /field "score" outside "properties"/],
	[{ type: 'object', properties: object(label) }, /"object" where a schema belongs/],
	[{ a: text, b: { type: 'strng' } }, /"b" has {"type":"strng"}/],
	[{ a: 'string', b: 'nubmer' }, /"b" has "nubmer"/],
	[{ a: 'string', b: 'number from 1 to 5' }, /"b" has "number from 1 to 5"/],
	[{ type: 'text', content: 'Hello' }, /not a schema/],
	[{ type: 'object', properties: {} }, /lists no field/],
	[{ type: 'object', additionalProperties: false }, /lists no field/],
	[{ name: 'answer', schema: object({}) }, /lists no field/],
	[[{ name: 'a', type: 'string' }], /list of field definitions.*"a"/],
	[
		[
			{ field: 'a', type: 'number', required: true },
			{ field: 'b', type: 'date' },
		],
		/list of field definitions.*"a"/,
	],
	[{ fields: [{ name: 'a', type: 'string' }] }, /list of field definitions/],
	[object({ list: [{ name: 'a', type: 'string' }] }), /list of field definitions/],
])('names the slip in %j', (schema, message) => {
	expect(() => parseSchema(schema)).toThrow(inputError(message));
});

test.each([
	[{ ...text, 'x-ui': text, $comment: 'a', example: 'a', note: 'a', id: 'a', cost: 1, unit: 'kg' }],
	[{ ...text, enum: ['a'], enumNames: ['A'], options: ['a'], formatter: 'upper', maxWords: 5 }],
	[{ ...text, bsonType: 'string', ui: { type: 'text' }, errorMessage: { type: 'Give text' } }],
	[{ ...object(label), name: 'Answer', strict: true, propertyOrdering: ['label'] }],
	[{ ...object(label), bsonType: 'object', discriminator: { propertyName: 'label' } }],
	[{ type: 'array', items: text, additionalProperties: false, required: [] }],
	[{ type: ['object', 'array'], properties: label, items: text }],
	[{ type: 'object', required: ['anything'] }],
	[{ type: 'object' }],
	[{ type: 'object', properties: {}, additionalProperties: text }],
	[{ type: 'integer', minimum: 1, format: 'int32' }],
	[{ type: ['string', 'number'], minimum: 1, maxLength: 3 }],
	[{ type: 'array', items: { ...text, name: 'tag' }, minLength: 0 }],
	[{ ...text, description: 'The topic', desc: 'Topic' }],
	[{ ...object(label), examples: [{ name: 'a', type: 'string' }] }],
	[{ anyOf: [{ name: 'a', type: 'string' }] }],
	[{ ...object(label, ['label', 'extra']), additionalProperties: text }],
	[{ allOf: [object({ id: text }, []), object(label, ['id', 'label'])] }],
	[{ allOf: [object({ a: object(label) }), object({ a: object({ b: text }, ['label']) })] }],
])('accepts %j at any depth', (part) => {
	for (const put of PLACES) expect(parseSchema(put(part))).toEqual(put(part));
});

test('accepts a definition under a name of its own', () => {
	const schema = { ...object({ home: { $ref: '#/Address' } }), Address: object(label) };
	expect(parseSchema(schema)).toEqual(schema);
});

test.each([
	[object({ details: object({}) })],
	[[{ name: 'string', type: 'string' }]],
	[[{ name: 'Line', ...object(label) }]],
])('accepts %j', (schema) => {
	expect(() => parseSchema(schema)).not.toThrow();
});

test.each([
	[object({}), {}],
	[[{ name: 'a', type: 'string' }], ['x']],
	[
		{ a: 'string', b: { ...text, desc: 'The topic' } },
		{ a: 'x', b: 'y' },
	],
	[object({ a: 'string', b: { ...text, minimum: 1 } }), { a: 'x', b: 'y' }],
])('a job stored with %j keeps its answers', async (schema, value) => {
	expect((await compile(schema)).check(answer(value))).toEqual({ ok: true, value });
});

test.each([
	[{ ...text, maximum: 5 }, /"number".*"maxLength"/],
	[{ type: 'array', items: text, minLength: 1 }, /into "items".*"minItems"/],
])('the remedy for %j offers both meanings', (schema, remedy) => {
	expect(() => parseSchema(schema)).toThrow(
		expect.objectContaining({ remedy: expect.stringMatching(remedy) }),
	);
});
