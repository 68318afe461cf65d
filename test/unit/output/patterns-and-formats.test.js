const { z } = require('zod/v4');

const { answer, check, compile, inputError, object, text } = require('./builders');

const EMAIL = z.toJSONSchema(z.email());
const DECIMAL = String.raw`^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$`;

test.each([
	[EMAIL.pattern, 'ada@example.com'],
	[DECIMAL, '12.50'],
	['^.{1,2000}$', 'Hello'],
	[String.raw`^\p{Letter}+$`, 'Jörg'],
	[String.raw`^(a)\1$`, 'aa'],
	['(?i)^(?!x)', 'a'],
])('the pattern %s reaches the model, and the other rules still hold', async (pattern, good) => {
	const output = await compile(object({ v: { ...text, pattern, maxLength: 20 } }));
	expect(output.spec.schema.properties.v.pattern).toBe(pattern);
	expect(output.check(answer({ v: good })).ok).toBe(true);
	expect(output.check(answer({ v: good.repeat(21) })).ok).toBe(false);
});

test.each([
	[{ ...text, not: { pattern: '^(?=x)' } }, 'a'],
	[{ ...text, if: { pattern: '^(?=x)' }, then: { minLength: 5 } }, 'a'],
	[{ oneOf: [{ pattern: '^(?=x)' }, { pattern: '^a' }] }, 'a'],
	[
		{ type: 'object', patternProperties: { '^(?!x)': text }, additionalProperties: false },
		{ a: '' },
	],
])('a pattern that is not run refuses no good answer to %j', async (v, good) => {
	expect((await check(object({ v }), { v: good })).ok).toBe(true);
});

test('a pattern that can be run is checked beside one that cannot', async () => {
	const schema = object({ a: { ...text, pattern: DECIMAL }, b: { ...text, pattern: '^b$' } });
	expect((await check(schema, { a: '1', b: 'c' })).message).toMatch(/"b" must match/);
});

test('a broken pattern is refused', async () => {
	await expect(compile({ ...text, pattern: '^[a-z' })).rejects.toEqual(
		inputError(/pattern.*\[a-z/),
	);
});

test.each([
	[
		'date-time',
		['2027-01-02T10:00:00', '2027-01-02 10:00', '2027-01-02T10:00+01:00', '2027-01-02T10:00:00.5Z'],
		['2027-02-30T10:00:00', '2027-01-02', 'tomorrow'],
	],
	['time', ['14:30:00', '14:30', '14:30:00+02:00'], ['25:00:00', '2:30 pm', '14:305']],
	['duration', ['PT1.5S', 'P0,5D', '-PT1H', 'P1DT2H'], ['1.5S', 'PT', 'PT1.S']],
	['uri', ['https://köln.example/straße?q=ö#猫'], ['köln.example', 'https://a.example/a b']],
	['uri-reference', ['/straße'], ['/a b']],
	['url', ['https://köln.example/ö'], ['köln']],
	['email', ['jörg@müller.example'], ['jörg', 'a b@example.com']],
	['hostname', ['köln.example'], ['köln example']],
])('the format %s takes what people write', async (format, good, bad) => {
	const output = await compile({ ...text, format });
	expect([...good, ...bad].filter((value) => output.check(answer(value)).ok)).toEqual(good);
});
