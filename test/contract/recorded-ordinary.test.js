const { createAdapter } = require('../../src/batch/registry');
const { recorded } = require('../fixtures');
const { TEXT, rejection } = require('../unit/adapters/helpers');

const replies = recorded('ordinary/replies.json');
const errors = recorded('ordinary/errors.json');

async function replay({ vendor, status, body }) {
	const fetch = async () => Response.json(body, { status });
	const adapter = await createAdapter(vendor, {
		apiKey: 'key',
		baseUrl: 'https://llm.test',
		fetch,
	});
	const item = await adapter.callOnce({ model: 'm', prompt: 'a' }, TEXT);
	return { ...adapter.extractOutput(item, TEXT), usage: item.usage };
}

test.each([
	['compaction', ({ output }) => output[0].content[0].text],
	['statusComplete', ({ output }) => output[0].content[0].text],
	['redactedThinking', ({ content }) => content[1].text],
	['advisor', ({ content }) => content.at(-1).text],
	['geminiThought', ({ candidates }) => candidates[0].content.parts[1].text],
	['mistralThinking', ({ choices }) => choices[0].message.content[1].text],
	['groqReasoning', ({ choices }) => choices[0].message.content],
])('the reply "%s" gives its answer and no reasoning', async (name, answerIn) => {
	const text = answerIn(replies[name].body);
	expect(await replay(replies[name])).toMatchObject({ kind: 'text', text });
});

test.each([
	['queued', 'unusable'],
	['toolCall', 'unusable'],
	['blocked', 'refused'],
	['cutOff', 'cut_off'],
	['empty', 'empty'],
])('the reply "%s" has no answer: %s', async (name, reason) => {
	expect(await replay(replies[name])).toMatchObject({ kind: 'absent', reason });
});

test('a remark is no answer, even as the last message', async () => {
	const { body, ...reply } = replies.commentary;
	const output = body.output.filter(({ type }) => type !== 'function_call');
	expect((await replay({ ...reply, body: { ...body, output } })).kind).toBe('absent');
});

test("an advisor's tokens are counted", async () => {
	const { usage } = await replay(replies.advisor);
	expect(usage).toEqual({ inputTokens: 1128 + 2518 + 1262, outputTokens: 110 + 22 + 11 });
});

test.each([
	['openaiModel', 'invalid', 'job'],
	['anthropicModel', 'invalid', 'job'],
	['geminiModel', 'invalid', 'job'],
	['anthropicEffort', 'invalid', 'job'],
	['openaiParameter', 'invalid', 'job'],
	['geminiKey', 'auth', 'job'],
	['mistralKey', 'auth', 'job'],
	['openaiFile', 'invalid', 'row'],
	['anthropicTooLong', 'invalid', 'row'],
	['openaiTooLong', 'invalid', 'row'],
	['openaiDeadLink', 'invalid', 'row'],
	['azureRateLimit', 'rate_limit', undefined],
])('the error "%s" is %s, with the blame on %s', async (name, fault, blame) => {
	expect(await rejection(replay(errors[name]))).toMatchObject({ fault, blame });
});

test("Gemini's rate limit gives its wait", async () => {
	const error = await rejection(replay(errors.geminiRateLimit));
	expect(error).toMatchObject({ fault: 'rate_limit', retryAfterMs: 48_000 });
});

test('what Groq rejected is kept, and is no answer', async () => {
	expect(await replay(errors.groqGeneration)).toMatchObject({ kind: 'absent', text: 'maybe' });
});
