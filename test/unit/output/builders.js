const { compileOutput } = require('../../../src/batch/output');

const text = { type: 'string' };

/** An object schema that requires all its properties, unless `required` is given. */
const object = (properties, required = Object.keys(properties)) => ({
	type: 'object',
	properties,
	required,
});

const ref = (name) => ({ $ref: `#/$defs/${name}` });

/** `count` entries named `p0`, `p1` and so on. */
const numbered = (count, make) =>
	Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}`, make(index)]));

const compile = (schema) => compileOutput({ kind: 'json', schema });

const answer = (value) => ({ kind: 'json_text', text: JSON.stringify(value) });

const check = async (schema, value) => (await compile(schema)).check(answer(value));

const inputError = (message) =>
	expect.objectContaining({
		message: expect.stringMatching(message),
		remedy: expect.stringMatching(/\w/),
	});

module.exports = { answer, check, compile, inputError, numbered, object, ref, text };
