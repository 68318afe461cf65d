const { checkUnknownOutput, compileOutput } = require('../../../src/batch/output');
const { compile, object, text } = require('./builders');

const checkText = async (given) =>
	(await compileOutput({ kind: 'text' })).check({ kind: 'text', text: given });
const checkJson = async (schema, given) =>
	(await compile(schema)).check({ kind: 'json_text', text: given });

const LABEL = object({ label: text });
const GOOD = '{"label": "billing"}';
const DRAFT = '{"label": "draft"}';

describe('reasoning', () => {
	test.each([
		`<think>Perhaps ${DRAFT}? {</think>`,
		'\n<think>\n\n</think>\n\n',
		'<think> one </think> <think>two</think> ',
		'<thinking>Hm</thinking>\n',
		'[THINK]Hm[/THINK]',
		`Perhaps ${DRAFT}.\n</think>\n\n`,
		'It is about an invoice</think>',
		'It is about `an invoice`. </think> ',
	])('%j is not part of the answer', async (reasoning) => {
		expect(await checkText(`${reasoning}billing`)).toEqual({ ok: true, value: 'billing' });
		expect((await checkJson(LABEL, reasoning + GOOD)).value).toEqual({ label: 'billing' });
		expect((await checkJson(text, `${reasoning}"billing"`)).value).toBe('billing');
	});

	test.each([`<think>${DRAFT}</think>\n`, `<think>Perhaps ${DRAFT}`, `${DRAFT}\n</think>`])(
		'%j alone is no answer',
		async (given) => {
			const failure = { ok: false, message: expect.stringMatching(/no answer/), rawOutput: given };
			expect(await checkText(given)).toMatchObject(failure);
			expect(await checkJson(LABEL, given)).toMatchObject(failure);
		},
	);

	test.each([
		'Models write <think>notes</think> before they answer.',
		'<think> and </think> enclose the reasoning.',
		'<think> is a tag.',
		'</think> ends the reasoning.',
		'Close it with </think> and go on.',
		'The closing tag is </think>',
		'Use `</think>` or "</think>".',
		'It ends in "</think>".',
		'```\nnotes\n</think>\n```',
		'  Spaces stay. ',
	])('the text %j stays whole', async (given) => {
		expect((await checkText(given)).value).toBe(given);
	});

	test('tags inside a JSON string stay', async () => {
		const value = { label: 'a</think>b<think>' };
		const json = JSON.stringify(value);
		for (const given of [json, `\`\`\`json\n${json}\n\`\`\``]) {
			expect((await checkJson(LABEL, given)).value).toEqual(value);
		}
	});
});

describe('JSON among other text', () => {
	test.each([
		`Here it is: ${GOOD}. Anything else?`,
		`Sure!\n\`\`\`JSON5\n${GOOD}\n\`\`\`\nDone.`,
		`~~~javascript\n${GOOD}\n~~~`,
		`\`\`\`\`\n${GOOD}`,
		`<answer>${GOOD}</answer>`,
		`For {"id": 7} [1], with {braces} and a 5" nail :-[ I get ${GOOD}`,
		`In the form {"label": ...}: ${GOOD}`,
		`${GOOD}\n\nAgain: ${GOOD}`,
		`Well. <think>${DRAFT}</think> ${GOOD}`,
		`\ufeff${GOOD}`,
	])('is found in %j', async (given) => {
		expect(await checkJson(LABEL, given)).toEqual({ ok: true, value: { label: 'billing' } });
	});

	test.each([
		[{ type: 'number' }, '```123```', 123],
		[{ type: 'boolean' }, 'It is:\n```json\ntrue\n```', true],
		[{ type: 'array', items: text }, 'See [1]: ["a", "]"]', ['a', ']']],
		[{ type: 'array', items: text }, 'Tags: {"value": ["a"]}', ['a']],
	])('may be of the kind %j', async (schema, given, value) => {
		expect((await checkJson(schema, given)).value).toEqual(value);
	});

	test.each([
		[`Either ${DRAFT} or ${GOOD}`, /several JSON values/],
		['See [1]: {"label": 5}', /"label" must be string/],
		[`Here: {"other": ${GOOD}}`, /required property 'label'/],
		[`{"all": [${GOOD}, {"lab`, /not valid JSON/],
		[`{all: ${GOOD},}`, /not valid JSON/],
		[`${DRAFT} No, rather {"label": "bil`, /not valid JSON/],
		[`${GOOD}, "more": 1}`, /not valid JSON/],
	])('is not guessed from %j', async (given, message) => {
		expect(await checkJson(LABEL, given)).toMatchObject({
			ok: false,
			message: expect.stringMatching(message),
			rawOutput: given,
		});
	});
});

describe('numbers', () => {
	const schema = object({ id: { type: ['number', 'string', 'array', 'null'] } });

	test.each([
		'2512292042121000001',
		'-9007199254740993',
		'[12345678901234567.5]',
		'2.512292042121000001e18',
		'1e999',
		'-1E+999',
		'1e-999',
	])('%s is not passed off as another number', async (number) => {
		for (const given of [`{"id":${number}}`, `It is {"id": ${number}}`]) {
			expect(await checkJson(schema, given)).toMatchObject({
				ok: false,
				message: expect.stringMatching(/cannot be kept exactly.*string/),
				rawOutput: given,
			});
		}
	});

	test.each([
		'9007199254740991',
		'10000000000000000000000',
		'6.02214076e123',
		'0.33333333333333333333',
		'0.0000000000000000',
		'"2512292042121000001"',
	])('%s is accepted', async (number) => {
		expect((await checkJson(schema, `{"id":${number}}`)).value).toEqual({ id: JSON.parse(number) });
	});

	test('an infinite number that an adapter parsed is refused too', async () => {
		const output = await compile(schema);
		expect(output.check({ kind: 'json_value', value: { id: Infinity } }).ok).toBe(false);
	});
});

describe('characters that a database refuses', () => {
	const ANY = { type: 'object' };

	test('leave text', async () => {
		expect((await checkText('a\0b\ud83d😀')).value).toBe('ab\ufffd😀');
		expect((await checkText('\0')).message).toMatch(/empty/);
	});

	test('leave the names and values of JSON, but a written-out escape stays', async () => {
		const given = String.raw`{"a\u0000": [{"b": "c\u0000\ud83d"}], "d": "\\u0000\ud83d\ude00"}`;
		const value = { a: [{ b: 'c\ufffd' }], d: '\\u0000😀' };
		expect((await checkJson(ANY, given)).value).toEqual(value);
		expect(checkUnknownOutput({ kind: 'json_text', text: given }).value).toEqual(value);
		expect(checkUnknownOutput({ kind: 'json_value', value: JSON.parse(given) }).value).toEqual(
			value,
		);
		expect((await checkJson(ANY, '{"a": "b\0"}')).value).toEqual({ a: 'b' });
	});

	test('leave the raw output and the message', async () => {
		const output = await compile(ANY);
		expect(output.check({ kind: 'json_text', text: 'No\0' }).rawOutput).toBe('No');
		expect(
			output.check({ kind: 'absent', reason: 'refused', text: 'N\0o', detail: 'Poli\0cy' }),
		).toMatchObject({ rawOutput: 'No', message: expect.stringContaining('Policy') });
	});
});
