const { TEXT, collect, stubbedAdapter } = require('./helpers');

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
	const adapter = await stubbedAdapter('openai', (url) =>
		Response.json(url.endsWith('/content') ? line : { status: 'completed', output_file_id: 'f' }),
	);
	const [item] = await collect(adapter, 'b');
	expect(item).toMatchObject({ customId: '7', index: 7, providerStatus: 'success' });
	expect(adapter.extractOutput(item)).toMatchObject(output);
});

test("Anthropic's cache writes count as input, and output that broke its schema is discarded", async () => {
	const adapter = await stubbedAdapter('anthropic', () =>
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

test('a Gemini reply that counts no tokens has unknown usage, not zero', async () => {
	const adapter = await stubbedAdapter('gemini', () =>
		Response.json({ embedding: { values: [1] } }),
	);
	const item = await adapter.callOnce({ prompt: 'Hi', model: 'm' }, { kind: 'embedding' });
	expect(item.usage).toBeNull();
});
