const { createWorld, numbered, statusesOf, TARGETS } = require('../../support/job-world');
const { numbered: named, object, text } = require('../output/builders');

const json = (schema) => ({ output: { kind: 'json', schema } });
const TICKET = object({ label: { enum: ['bug', 'billing'] }, note: text }, ['label']);
const LOOKS_AHEAD = { ...text, pattern: '^(?!\\.)\\w+$' };
const nested = (levels) => (levels === 0 ? text : object({ a: nested(levels - 1) }));
const allSucceed = (count) => Array(count).fill('success');

describe.each(Object.keys(TARGETS))('%s', (provider) => {
	test.each([
		['a plain object', TICKET],
		['a free-form object', object({ extra: { type: 'object' } })],
		['a map', object({ tags: { type: 'object', additionalProperties: text } })],
		['a value of any type', object({ value: {} })],
		['a list of anything', object({ list: { type: 'array' } })],
		['a tree', object({ name: text, children: { type: 'array', items: { $ref: '#' } } })],
		[
			'41 optional fields',
			object(
				named(41, () => text),
				[],
			),
		],
		['101 fields', object(named(101, () => text))],
		[
			'rules that few enforce',
			object({ stars: { enum: [1, 5] }, day: { ...text, format: 'date' } }),
		],
		['six levels', nested(6)],
		['a quote in a name', object({ '27" monitor': text })],
	])('answers for %s', async (_, schema) => {
		const world = await createWorld({ provider });
		const { rows } = await world.run(numbered(2), json(schema));
		expect(statusesOf(rows)).toEqual(allSucceed(2));
	});

	test.each([
		['a quote in a listed value', { enum: ['27" monitor', 'mouse'] }, '27" monitor'],
		['a line break in a listed value', { enum: ['a\nb'] }, 'a\nb'],
		['an empty listed value', { enum: ['', 'a'] }, ''],
		['listed numbers', { enum: [1, 2] }, 2],
		['bounds', { type: 'array', maxItems: 2, items: { type: 'integer', minimum: 1 } }, [1]],
		['a format and a pattern', { ...text, format: 'date', pattern: '^2' }, '2026-01-02'],
		['a pattern that looks ahead', LOOKS_AHEAD, 'a'],
		['such a pattern in a map', { type: 'object', additionalProperties: LOOKS_AHEAD }, { b: 'a' }],
		['null', { type: ['string', 'integer', 'null'] }, null],
	])('takes %s', async (_, value, given) => {
		const world = await createWorld({ provider, answer: () => ({ json: { value: given } }) });
		const { rows } = await world.run(['a'], json(object({ value })));
		expect(rows).toMatchObject([{ output: { value: given } }]);
	});
});

describe('Gemini', () => {
	test('holds a batch to the schema, and states it after the system prompt', async () => {
		const world = await createWorld({ provider: 'gemini' });
		const requests = numbered(30).map((prompt) => ({ prompt, systemPrompt: 'Be brief.' }));
		const { rows } = await world.run(requests, { ...json(TICKET), preflight: true });
		expect(statusesOf(rows)).toEqual(allSucceed(30));
		const [{ schema, system }] = world.vendor.batches[0].requests;
		expect(schema).toMatchObject({ type: 'OBJECT', propertyOrdering: ['label', 'note'] });
		expect(system).toMatch(/^Be brief\.\n.*"bug","billing"/s);
	});

	test('adds no system instruction to a cached one', async () => {
		const world = await createWorld({ provider: 'gemini' });
		const request = { prompt: 'a', params: { cached_content: 'cachedContents/a' } };
		expect(statusesOf((await world.run([request], json(TICKET))).rows)).toEqual(['success']);
	});
});

test.each([
	['gemini', 'The specified schema produces a constraint that has too many states for serving.'],
	['anthropic', 'Schema is too complex for compilation.'],
])(
	'%s: an ordinary call goes again with the schema in the prompt alone',
	async (provider, message) => {
		const answer = ({ schema }) => schema && { error: { status: 400, message } };
		const world = await createWorld({ provider, answer });
		const { rows } = await world.run(['a'], { ...json(TICKET), deadlineMinutes: 0 });
		expect(statusesOf(rows)).toEqual(['success']);
		expect(world.vendor.billed.get('a')).toBe(1);
	},
);

describe('Groq', () => {
	test.each([
		['openai/gpt-oss-20b', 'json_schema'],
		['llama-3.3-70b-versatile', 'json_object'],
	])('asks %s for %s', async (model, type) => {
		const world = await createWorld({ provider: 'groq' });
		await world.run(['a'], { ...json(TICKET), model });
		expect(world.vendor.batches[0].requests[0].body.response_format.type).toBe(type);
	});

	test.each([{}, { deadlineMinutes: 0 }])(
		'keeps the text that it rejected (%j)',
		async (options) => {
			const error = {
				status: 400,
				code: 'json_validate_failed',
				message: 'Failed to generate JSON.',
				failedGeneration: '{"label": bug',
			};
			const world = await createWorld({ provider: 'groq', answer: () => ({ error }) });
			const { rows } = await world.run(['a'], { ...json(TICKET), ...options });
			expect(rows[0].metadata).toMatchObject({
				status: 'invalid_output',
				rawOutput: '{"label": bug',
				error: expect.stringContaining('Failed to generate JSON'),
			});
		},
	);
});
