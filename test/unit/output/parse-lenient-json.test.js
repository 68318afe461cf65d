const fc = require('fast-check');

const { parseLenientJson, parseSchema, schemaFromExample } = require('../../../src/batch');

test.each([
	['a trailing comma', '{"type": "string",}'],
	['comments', '{ // like \\d, it\'s "free\n"type": /* any */ "string"}'],
	['no-break spaces', '{\u00a0"type":\u00a0"string"\u202f}'],
	['a byte order mark', '\ufeff{"type": "string"}'],
	['single quotes and a bare name', "{type: 'string'}"],
])('reads %s', (_name, text) => {
	expect(parseSchema(text)).toEqual({ type: 'string' });
	expect(schemaFromExample(text).required).toEqual(['type']);
});

test('reads strict JSON as JSON.parse does', () => {
	const same = (text) => expect(parseLenientJson(text, 'Field')).toEqual(JSON.parse(text));
	fc.assert(fc.property(fc.json({ maxDepth: 4 }), same), { seed: 1, numRuns: 300 });
});

test.each([
	['{"a": {"b": "}"}', /end of input in line 1/, /missing }/],
	['{"a": [{"b": 1]}', /character '\]'/, /missing }/],
	['{"a": ["b"}', /character '}'/, /missing \]/],
	['"a": 1}', /line 1/, /missing {/],
	['{"a": 1\n"b": 2}', /line 2, near "b": 2/, /comma/],
	['{"a": "one\ntwo"}', /line/, /line break/],
	['{“a”: 1}', /“/, /straight quotes/],
	['```json\n{}\n```', /line 1/, /backticks/],
	['{"a": {{ $json.a }} }', /\$json/, /Expression/],
	['{"pattern": "^\\d+$"}', /has \\d/, /\\\\d/],
	['{"a": [NaN]}', /NaN/, /number/],
	['{"a": 1e999}', /Infinity/, /number/],
])('names the slip in %j', (text, message, remedy) => {
	expect(() => parseLenientJson(text, 'Field')).toThrow(
		expect.objectContaining({
			message: expect.stringMatching(new RegExp(`^'Field' is not valid JSON.*${message.source}`)),
			remedy: expect.stringMatching(remedy),
		}),
	);
});
