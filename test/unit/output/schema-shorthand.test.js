const fc = require('fast-check');

const { parseSchema, schemaFromExample } = require('../../../src/batch/output');
const { check, compile, object, ref, text } = require('./builders');

const number = { type: 'number' };
const date = { ...text, format: 'date' };
const listOf = (items) => ({ type: 'array', items });

describe('a map of fields', () => {
	const NAMES = ['Company', 'items', 'type', 'description', 'title', 'required', 'properties'];
	const MORE = ['format', 'default', 'enum', 'schema', 'parameters', 'text', 'item', 'options'];

	test.each([...NAMES, ...MORE])('may have a field named %s', async (name) => {
		for (const field of [text, listOf(object({ sku: text })), object({ sku: text })]) {
			const fields = { [name]: field, total: number };
			expect(parseSchema(fields)).toEqual(object(fields));
		}
		const shorthand = { [name]: 'string', total: 'number' };
		expect(parseSchema(shorthand)).toEqual(object({ [name]: text, total: number }));
		expect((await compile(shorthand)).columns).toEqual([name, 'total']);
	});

	test.each([
		[{ items: listOf(text) }, object({ items: listOf(text) })],
		[{ title: 'string', description: 'string' }, object({ title: text, description: text })],
		[{ a: text, b: text, required: ['b'] }, object({ a: text, b: text }, ['b'])],
		[{ a: text, b: { ...text, required: false } }, object({ a: text, b: text }, ['a'])],
		[{ a: { b: 'date' } }, object({ a: object({ b: date }) })],
		[{ a: ['string'] }, object({ a: listOf(text) })],
		[[{ type: 'string', n: 'float' }], listOf(object({ type: text, n: number }))],
		[listOf({ a: text }), listOf(object({ a: text }))],
	])('%j is read as meant', (written, meant) => {
		expect(parseSchema(written)).toEqual(meant);
	});
});

test.each([
	[{ type: 'date' }, date],
	[
		{ type: 'datetime', title: 'At' },
		{ ...text, format: 'date-time', title: 'At' },
	],
	[{ type: ['string', null] }, { type: ['string', 'null'] }],
	[{ type: ['date', 'null'] }, { ...date, type: ['string', 'null'] }],
	[{ type: 'int | null' }, { type: ['integer', 'null'] }],
	[{ type: 'ARRAY', items: { type: 'STRING' } }, listOf(text)],
	[listOf('string'), listOf(text)],
	['string', text],
	['number[]', listOf(number)],
	[{ type: 'object', properties: { b: { ...text, required: true } } }, object({ b: text })],
	[{ type: 'object', properties: { b: text, required: ['b'] } }, object({ b: text })],
])('the property %j is read as meant, also in a definition', (written, meant) => {
	expect(parseSchema(object({ a: written }))).toEqual(object({ a: meant }));
	expect(parseSchema({ ...ref('a'), $defs: { a: written } }).$defs.a).toEqual(meant);
});

test.each([
	[{ name: 'Ada', age: 36, items: [{ sku: 'A1' }] }],
	[[{ verdict: 'String: keep or drop', subject: 'subject' }]],
	[{ name: 'string', score: 0 }],
])('the sample answer %j is read as an example', (example) => {
	expect(parseSchema(example)).toEqual(schemaFromExample(example));
});

test.each([
	[{ type: ['string', 'null'], enum: ['F', 'C'] }],
	[{ type: ['string', null], const: 'F' }],
	[{ anyOf: [text, { type: 'null' }], enum: ['F', 'C'] }],
])('%j allows null, and no other value beside those listed', async (unit) => {
	const schema = object({ unit });
	expect((await check(schema, { unit: null })).value).toEqual({ unit: null });
	expect((await check(schema, { unit: 'F' })).ok).toBe(true);
	expect((await check(schema, { unit: 'K' })).ok).toBe(false);
	expect((await compile(schema)).spec.schema.properties.unit.enum).toContain(null);
});

test("a proper schema keeps its exact text, which is part of a request's identity", () => {
	const name = fc.constantFrom('a', 'type', 'items', 'properties', 'required', 'title', 'schema');
	const leaves = [
		text,
		{ description: 'string', type: 'string' },
		{ title: 'Date' },
		{ format: 'date' },
		{ type: ['string'], widget: 'text', example: { type: 'string' } },
		{ enum: ['F'], type: ['null', 'string'] },
		{ items: [text, number], type: 'array' },
		{ items: text },
		{},
		true,
	];
	const { schema } = fc.letrec((tie) => ({
		schema: fc.oneof(
			{ maxDepth: 3 },
			fc.constantFrom(...leaves),
			tie('schema').map(listOf),
			fc.array(tie('schema'), { minLength: 1, maxLength: 2 }).map((anyOf) => ({ anyOf })),
			fc.dictionary(name, tie('schema'), { maxKeys: 3 }).map((properties) => object(properties)),
			fc.dictionary(name, tie('schema'), { maxKeys: 3 }).map((properties) => ({ properties })),
		),
	}));
	const unchanged = (properties, typed) => {
		const written = JSON.stringify(typed ? object(properties) : { properties });
		expect(JSON.stringify(parseSchema(written))).toBe(written);
	};
	fc.assert(fc.property(fc.dictionary(name, schema, { minKeys: 1 }), fc.boolean(), unchanged), {
		seed: 1,
		numRuns: 300,
	});
});

test('whatever is accepted is accepted again unchanged, and the rest gets a remedy', () => {
	const name = fc.constantFrom('a', 'type', 'items', 'properties', 'required', 'enum', 'schema');
	const leaf = fc.constantFrom('string', 'object', 'array', 'date', 'a', 1, true, null, text);
	const { value } = fc.letrec((tie) => ({
		value: fc.oneof(
			{ maxDepth: 3 },
			leaf,
			fc.array(tie('value'), { maxLength: 2 }),
			fc.dictionary(name, tie('value'), { maxKeys: 3 }),
		),
	}));
	const settles = (written) => {
		let schema;
		try {
			schema = parseSchema(JSON.stringify(written));
		} catch (error) {
			return expect(error.remedy).toMatch(/\w/);
		}
		expect(JSON.stringify(parseSchema(schema))).toBe(JSON.stringify(schema));
	};
	fc.assert(fc.property(value, settles), { seed: 1, numRuns: 1000 });
});
