const { createAdapter } = require('../../../src/batch/registry');
const { TEXT, collect, instantClock, submit } = require('./helpers');

const connect = (name, reply) =>
	createAdapter(name, {
		apiKey: 'key',
		baseUrl: 'https://llm.test',
		clock: instantClock(),
		fetch: async (url) => reply(url),
	});

test.each([
	['openai', { status: 'pondering' }],
	['azure', { status: 'Validating', request_counts: { total: null } }],
	['mistral', { status: 'PAUSED' }],
	['anthropic', { id: 'b', processing_status: 'paused', request_counts: {} }],
	['gemini', { name: 'b', metadata: { state: 'BATCH_STATE_PAUSED' } }],
	['gemini', { name: 'b', done: true, metadata: { state: 'JOB_STATE_SUCCEEDED' } }],
])('%s is still in progress at %j', async (name, batch) => {
	const adapter = await connect(name, () => Response.json(batch));
	expect(await adapter.getBatch('b')).toEqual({
		status: 'in_progress',
		counts: null,
		errorMessage: null,
	});
});

test.each([
	[
		'Enqueued token limit reached for gpt-5 in organization org-1. Limit: 2,000,000 enqueued tokens.',
		2e6,
	],
	['The number of enqueued tokens has surpassed the configured limit of 90K.', 90_000],
	['No room', null],
])('the queue limit in %j is %j', async (message, limitTokens) => {
	const errors = { data: [{ code: 'token_limit_exceeded', message }] };
	const adapter = await connect('openai', () => Response.json({ status: 'failed', errors }));
	expect(await adapter.getBatch('b')).toMatchObject({
		errorMessage: message,
		queueRefusal: { limitTokens },
	});
});

test.each([
	[
		{ choices: [{ text: 'Old style', finish_reason: 'stop' }] },
		{ kind: 'text', text: 'Old style' },
	],
	[
		{ results: [{ flagged: true }] },
		{ kind: 'json_value', value: { results: [{ flagged: true }] } },
	],
	[
		{
			data: [
				{ index: 1, embedding: [2] },
				{ index: 0, embedding: 'AACAPw==' },
			],
		},
		{ kind: 'json_value', value: [[1], [2]] },
	],
	['not a body', { kind: 'absent', reason: 'unusable' }],
])('a line made elsewhere with the body %j is read', async (body, output) => {
	const line = { custom_id: 7, response: { status_code: 200, body } };
	const adapter = await connect('openai', (url) =>
		Response.json(url.endsWith('/content') ? line : { status: 'completed', output_file_id: 'f' }),
	);
	const [item] = await collect(adapter, 'b');
	expect(item).toMatchObject({ customId: '7', index: 7, providerStatus: 'success' });
	expect(adapter.extractOutput(item)).toMatchObject(output);
});

test("Anthropic's cache writes count as input, and output that broke its schema is discarded", async () => {
	const adapter = await connect('anthropic', () =>
		Response.json({
			content: [{ type: 'text', text: '{}' }],
			stop_reason: 'schema_enforcement_failed',
			usage: {
				input_tokens: 1,
				cache_creation_input_tokens: 20,
				cache_read_input_tokens: null,
				output_tokens: 3,
			},
		}),
	);
	const item = await adapter.callOnce({ prompt: 'Hi', model: 'm' }, TEXT);
	expect(item.usage).toEqual({ inputTokens: 21, outputTokens: 3, cacheWriteTokens: 20 });
	expect(adapter.extractOutput(item, TEXT)).toMatchObject({
		kind: 'absent',
		reason: 'unusable',
		text: '{}',
	});
});

test('a list that never advances is not taken for a whole one', async () => {
	const adapter = await connect('groq', () =>
		Response.json({ data: [{ id: 'a' }], has_more: true }),
	);
	await expect(adapter.findOrphanedBatch('k', 'f', 0)).rejects.toThrow('cannot be read to its end');
});

test('a gateway is not searched without an upload id, since it would prove nothing', async () => {
	const adapter = await connect('custom', () => Response.json({ data: [] }));
	await expect(adapter.findOrphanedBatch('k', 'f', 0)).rejects.toThrow('only by its upload');
});

test('Azure creates the batch only once the upload is processed', async () => {
	const statuses = ['pending', 'running', 'processed'];
	const adapter = await connect('azure', (url) =>
		Response.json({ id: 'a', status: url.endsWith('/files/a') ? statuses.shift() : 'pending' }),
	);
	let left;
	await submit(adapter, ['Hi'], {
		model: 'm',
		beforeCreate: async () => void (left = statuses.length),
	});
	expect(left).toBe(0);
});

test('a Gemini reply that counts no tokens has unknown usage, not zero', async () => {
	const adapter = await connect('gemini', () => Response.json({ embedding: { values: [1] } }));
	const item = await adapter.callOnce({ prompt: 'Hi', model: 'm' }, { kind: 'embedding' });
	expect(item.usage).toBeNull();
});
