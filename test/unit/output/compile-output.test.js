const { compileOutput } = require('../../../src/batch/output');
const { answer, check, compile, numbered, object, ref, text } = require('./builders');

describe('text and embeddings', () => {
	test.each([
		[{ kind: 'text', text: ' \n' }, /empty answer/, false],
		[{ kind: 'absent', reason: 'cut_off', text: 'Half' }, /cut off.*'Max Tokens'/, true],
		[{ kind: 'absent', reason: 'cut_off', text: null }, /reasoning.*'Max Tokens'/, true],
		[{ kind: 'absent', reason: 'refused', text: null, detail: 'Policy' }, /refused.*Policy/, false],
	])('explains %j', async (extracted, message, cutOff) => {
		expect((await compileOutput({ kind: 'text' })).check(extracted)).toEqual({
			ok: false,
			message: expect.stringMatching(message),
			rawOutput: extracted.text,
			cutOff,
		});
	});

	test.each([
		[[0.1, 2], true],
		[[], false],
		[[1], false],
		[[1, NaN], false],
		[[1, '2'], false],
	])('judges the embedding %j', async (value, ok) => {
		const output = await compileOutput({ kind: 'embedding', dimensions: 2 });
		expect(output.check({ kind: 'json_value', value }).ok).toBe(ok);
	});

	test('text loads no validator', async () => {
		await jest.isolateModulesAsync(async () => {
			const heavy = ['ajv/dist/2020.js', 're2js', 'zod/v4'];
			const load = jest.fn(() => ({}));
			heavy.forEach((name) => jest.doMock(name, load));
			await require('../../../src/batch/output').compileOutput({ kind: 'text' });
			heavy.forEach((name) => jest.dontMock(name));
			expect(load).not.toHaveBeenCalled();
		});
	});
});

describe('roots', () => {
	test('wraps a recursive list and unwraps its answer', async () => {
		const output = await compile({ type: 'array', items: { anyOf: [text, { $ref: '#' }] } });
		expect(output.spec.schema).toMatchObject({ type: 'object', required: ['value'] });
		expect(output.columns).toBeNull();
		expect(output.check(answer({ value: ['a', ['b']] })).value).toEqual(['a', ['b']]);
		expect(output.check(answer(['a'])).value).toEqual(['a']);
		expect(output.check(answer({ value: [{ value: [] }] })).ok).toBe(false);
	});

	test.each([
		[{ $ref: '#/definitions/a b', definitions: { 'a b': object({ a: text, b: text }) } }],
		[{ allOf: [object({ a: text }), object({ b: text })] }],
		[{ oneOf: [object({ a: text }), object({ b: text })] }],
		[{ properties: { a: text, b: text } }],
	])('finds the columns of %j', async (schema) => {
		const output = await compile(schema);
		expect(output.columns).toEqual(['a', 'b']);
		expect(output.check(answer('a')).ok).toBe(false);
	});
});

describe('validation', () => {
	test.each([
		['nullable', { ...text, enum: ['a'], nullable: true }, null, 'b'],
		[
			'a draft-07 tuple',
			{ type: 'array', items: [text], additionalItems: false },
			['a'],
			['a', 'b'],
		],
		['a draft-04 bound', { type: 'number', minimum: 0, exclusiveMinimum: true }, 1, 0],
		['dependencies', { type: 'object', dependencies: { a: ['b'] } }, { a: 1, b: 1 }, { a: 1 }],
		['an anchor', { $ref: '#name', $defs: { a: { ...text, $anchor: 'name' } } }, 'a', 1],
		['unknown words', { ...text, format: 'phone', 'x-order': 1, $async: true }, 'a', 1],
		['cents', { type: 'number', multipleOf: 0.01 }, 19.99, 19.995],
		['a format', { ...text, format: 'email' }, 'a@example.com', 'a'],
		['a URL', { ...text, format: 'url' }, 'https://example.com', `http://${'a'.repeat(99)} `],
		['two patterns', { allOf: [{ pattern: '^a' }, { pattern: '(?<=a)b$' }] }, 'ab', 'ac'],
		['a backtracking pattern', { ...text, pattern: '^(a+)+$' }, 'aa', `${'a'.repeat(999)}!`],
		[
			'unique items',
			{ type: 'array', uniqueItems: true },
			[1, '1'],
			[
				{ a: 1, b: 2 },
				{ b: 2, a: 1 },
			],
		],
		[
			'inherited names',
			object({ constructor: text, toString: text }, ['toString']),
			{ toString: 'a' },
			{},
		],
	])('understands %s', async (_name, schema, good, bad) => {
		const output = await compile(object({ v: schema }));
		expect(output.check(answer({ v: good })).ok).toBe(true);
		expect(output.check(answer({ v: bad })).message).toMatch(/does not fit the schema: "v/);
	});

	test('accepts a fenced block, and keeps text that is not JSON', async () => {
		const output = await compile(object({ a: text }));
		expect(output.check({ kind: 'json_text', text: '```json\n{"a":"```"}\n```\n' }).value).toEqual({
			a: '```',
		});
		expect(output.check({ kind: 'json_text', text: 'Sure!' })).toMatchObject({
			ok: false,
			rawOutput: 'Sure!',
		});
	});

	test('compiles the widest object allowed', async () => {
		const schema = object(numbered(1000, () => ({ ...text, maxLength: 3 })));
		expect(
			(
				await check(
					schema,
					numbered(1000, () => 'a'),
				)
			).ok,
		).toBe(true);
	});

	test.each([[1], ['other']])('gives up on exponential unions for %j', async (value) => {
		const $defs = numbered(60, (i) =>
			i === 59 ? { const: 'a' } : { anyOf: [ref(`p${i + 1}`), ref(`p${i + 1}`)] },
		);
		expect((await check({ ...object({ v: ref('p0') }), $defs }, { v: value })).message).toMatch(
			/too many nested/,
		);
	});

	test('survives an answer nested deeper than the stack', async () => {
		const output = await compile({ type: 'array', items: { $ref: '#' } });
		expect(
			output.check({ kind: 'json_text', text: '['.repeat(1e5) + ']'.repeat(1e5) }).message,
		).toMatch(/could not be checked/);
	});
});

describe('undoing dialects', () => {
	const pet = (kind, required) =>
		object(
			{ kind: { const: kind }, note: required ? { type: ['string', 'null'] } : text },
			required ? undefined : ['kind'],
		);
	const pets = {
		...object({ pets: { type: 'array', items: { oneOf: [ref('cat'), ref('dog')] } } }),
		$defs: { cat: pet('cat', false), dog: pet('dog', true) },
	};

	test('drops only the nulls that stand for absence, branch by branch', async () => {
		const given = {
			pets: [
				{ kind: 'Cat', note: null },
				{ kind: 'dog', note: null },
			],
		};
		const { value } = (await compile(pets)).check({ kind: 'json_value', value: given });
		expect(value).toEqual({ pets: [{ kind: 'cat' }, { kind: 'dog', note: null }] });
		expect(given.pets[0]).toEqual({ kind: 'Cat', note: null });
	});

	test('refuses a null in a required property', async () => {
		expect((await check(object({ a: text }), { a: null })).message).toMatch(/"a" must be string/);
	});

	test.each([
		[{ enum: ['us', 'US', 'Peru'] }],
		[{ anyOf: [{ const: 'us' }, { const: 'US' }, { const: 'Peru' }] }],
	])('mends capitals in %j only when one value matches', async (v) => {
		expect((await check(object({ v }), { v: 'PERU' })).value).toEqual({ v: 'Peru' });
		expect((await check(object({ v }), { v: 'Us' })).ok).toBe(false);
	});
});
