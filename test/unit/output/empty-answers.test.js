const { check, compile, object, ref, text } = require('./builders');

const optional = object({ a: text }, []);
const listOf = (items) => ({ type: 'array', items });

test.each([
	[optional, { b: 'x' }],
	[optional, { output: { a: 'x' } }],
	[listOf(optional), [{ a: 'x' }, { A: 'x' }]],
	[object({ inner: { anyOf: [optional, { type: 'null' }] } }), { inner: { b: 'x' } }],
	[{ ...object({ inner: ref('part') }), $defs: { part: optional } }, { inner: { b: 'x' } }],
])('%j is not answered by %j, which has none of its fields', async (schema, value) => {
	expect(await check(schema, value)).toMatchObject({
		ok: false,
		message: expect.stringMatching(/none of the fields.*"a"/),
	});
});

test.each([
	[optional, {}],
	[optional, { a: null, b: 'x' }],
	[optional, { a: 'x', b: 'x' }],
	[{ type: 'object' }, { b: 'x' }],
	[{ ...optional, additionalProperties: text }, { b: 'x' }],
	[{ allOf: [optional, object({ b: text }, [])] }, { b: 'x' }],
	[{ ...optional, anyOf: [object({ b: text }), object({ c: text })] }, { b: 'x' }],
])('%j is answered by %j', async (schema, value) => {
	expect((await check(schema, value)).ok).toBe(true);
});

const read = async (schema, reply) =>
	(await compile(schema)).check({ kind: 'json_text', text: reply });

test.each([
	[optional, 'Sorry, I found nothing {}'],
	[listOf(text), 'Before I can answer:\n- [ ] send the file'],
	[listOf({ type: 'integer' }), 'I cannot answer, see [1]'],
	[listOf({ type: 'integer' }), 'I cannot answer.\n[1] The manual'],
])('%j is not answered by the brackets in %j', async (schema, reply) => {
	expect((await read(schema, reply)).ok).toBe(false);
});

test.each([
	[optional, '```json\n{}\n```', {}],
	[optional, '```json {}```', {}],
	[listOf(text), 'No names were found.\n[]', []],
	[listOf({ type: 'integer' }), 'The pages are: [4].', [4]],
	[optional, 'I would give {} for nothing, but here is {"a": "x"}', { a: 'x' }],
])('%j is answered by %j', async (schema, reply, value) => {
	expect(await read(schema, reply)).toEqual({ ok: true, value });
});
