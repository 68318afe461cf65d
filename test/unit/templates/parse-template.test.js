const { splitExpression } = require('@n8n/tournament/dist/ExpressionSplitter');
const fc = require('fast-check');
const { parseTemplate } = require('../../../nodes/LlmBatch/templates/template');

test("splits where n8n's evaluator does, and loses no text", async () => {
	const piece = fc.constantFrom('{{', '}}', '{', '}', '\\', ' ', 'a', '\n');
	// n8n drops the end of a template whose last characters are escaped braces.
	const template = fc
		.array(piece, { maxLength: 14 })
		.map((pieces) => pieces.join(''))
		.filter((text) => !/\\(\{\{|\}\})$/.test(text));
	const property = fc.property(template, (text) => {
		const chunks = parseTemplate(text);
		const codes = chunks
			.filter(({ type }) => type === 'expression')
			.map(({ source }) => source.slice(2).replaceAll('\\', ''));
		expect(codes).toEqual(
			splitExpression(text)
				.filter(({ type }) => type === 'code')
				.map((chunk) => chunk.text.replaceAll('\\', '') + (chunk.hasClosingBrackets ? '}}' : '')),
		);
		expect([text, text.replace(/\{\{$/, '')]).toContain(
			chunks.map(({ source }) => source).join(''),
		);
	});
	await fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.each([
	['{{ $json.a; }}', '$json.a', 'MemberExpression'],
	['{{ { a: 1 } }}', '{ a: 1 }', 'ObjectExpression'],
	['{{ $json.a // why }}', '$json.a', 'MemberExpression'],
	['{{ $json.a b }}', ' $json.a b ', undefined],
])('parses %s', (text, code, type) => {
	const [, expression] = parseTemplate(text);
	expect([expression.code, expression.syntax?.type]).toEqual([code, type]);
});
