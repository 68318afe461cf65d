const { schemaFromExample } = require('../../../src/batch/output');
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
	['{"a": {"__proto__": 1}}', /reserved.*at \/a/],
	[object({ a: text }), /holds a schema/],
])('refuses %j', (example, message) => {
	expect(() => schemaFromExample(example)).toThrow(inputError(message));
});
