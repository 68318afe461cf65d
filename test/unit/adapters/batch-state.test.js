const { stubbedAdapter } = require('./helpers');

test.each([
	['openai', { status: 'pondering' }],
	['azure', { status: 'Validating', request_counts: { total: null } }],
	['mistral', { status: 'PAUSED' }],
	['anthropic', { id: 'b', processing_status: 'paused', request_counts: {} }],
	['gemini', { name: 'b', metadata: { state: 'BATCH_STATE_PAUSED' } }],
	['gemini', { name: 'b', done: true, metadata: { state: 'JOB_STATE_SUCCEEDED' } }],
])('%s is still in progress at %j', async (name, batch) => {
	const adapter = await stubbedAdapter(name, () => Response.json(batch));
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
	const adapter = await stubbedAdapter('openai', () => Response.json({ status: 'failed', errors }));
	expect(await adapter.getBatch('b')).toMatchObject({
		errorMessage: message,
		queueRefusal: { limitTokens },
	});
});
