const { createAdapter } = require('../../src/batch/registry');
const { recorded, recordedText } = require('../fixtures');
const { collect } = require('../unit/adapters/helpers');

const polls = (path) =>
	recorded(path)
		.map(({ response }) => response)
		.filter((reply) => reply.object === 'batch' || reply.type === 'message_batch' || reply.name);
const jsonl = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

const replaying = (name, batch, results = '') =>
	createAdapter(name, {
		apiKey: 'key',
		fetch: async (url) =>
			/content$|results$|:download/.test(url) ? new Response(results) : Response.json(batch),
	});

async function outputsOf(name, batch, results) {
	const adapter = await replaying(name, batch, results);
	const items = await collect(adapter, 'id');
	return { items, outputs: items.map((item) => adapter.extractOutput(item)) };
}

describe('real replies', () => {
	test.each([
		['openai', 'openai/responses.exchanges.json'],
		['anthropic', 'anthropic/two-requests.exchanges.json'],
		['gemini', 'gemini/inline.exchanges.json'],
		['mistral', 'mistral/inline.exchanges.json'],
	])('%s goes from in progress to completed', async (name, path) => {
		const states = [];
		for (const batch of polls(path))
			states.push(await (await replaying(name, batch)).getBatch('id'));
		expect(states[0].status).toBe('in_progress');
		expect(states.at(-1)).toEqual({
			status: 'completed',
			counts: { total: 2, succeeded: 2, failed: 0 },
			errorMessage: null,
		});
	});

	test.each([
		['openai', 'responses', () => recordedText('openai/responses.results.jsonl'), [18, 109]],
		[
			'anthropic',
			'two-requests',
			() => recordedText('anthropic/two-requests.results.jsonl'),
			[20, 5],
		],
		['gemini', 'inline', () => '', [13, 44]],
		['mistral', 'inline', (batch) => jsonl(batch.outputs), [27, 2]],
	])(
		'the results of %s give text and usage',
		async (name, file, results, [inputTokens, outputTokens]) => {
			const batch = polls(`${name}/${file}.exchanges.json`).at(-1);
			const { items, outputs } = await outputsOf(name, batch, results(batch));
			expect(outputs).toEqual([
				{ kind: 'text', text: '4' },
				{ kind: 'text', text: 'Jupiter' },
			]);
			expect(items[0]).toMatchObject({ customId: '0', usage: { inputTokens, outputTokens } });
		},
	);

	test("OpenAI's embeddings are vectors", async () => {
		const batch = polls('openai/embeddings.exchanges.json').at(-1);
		const { outputs } = await outputsOf(
			'openai',
			batch,
			recordedText('openai/embeddings.results.jsonl'),
		);
		expect(outputs.map(({ value }) => value[0])).toEqual([-0.048309326171875, -0.0924072265625]);
	});

	test("Gemini's result file gives text", async () => {
		const { batch, results } = recorded('gemini/file-input.reserialised.json');
		const lines = results.map(({ body }, index) => ({ key: `${index}`, response: body }));
		const { outputs } = await outputsOf('gemini', batch, jsonl(lines));
		expect(outputs.map(({ text }) => text)).toEqual([
			'Des Moines',
			'Albany',
			'Sacramento',
			'Austin',
		]);
	});

	test("Groq's results give the answer without the reasoning", async () => {
		const { batch, results } = recorded('groq/chat-structured.reserialised.json');
		const lines = results.map((response, index) => ({ custom_id: `${index}`, response }));
		expect((await outputsOf('groq', batch, jsonl(lines))).outputs[0].text).toBe(
			'{"capital":"Des Moines"}',
		);
	});

	test('an OpenAI batch in which everything failed is completed with no successes', async () => {
		const adapter = await replaying('openai', recorded('openai/completed-all-failed.batch.json'));
		expect(await adapter.getBatch('id')).toMatchObject({
			status: 'completed',
			counts: { succeeded: 0, failed: 4 },
		});
	});

	test("OpenAI's list is searched by upload", async () => {
		const { response: page } = recorded('openai/list.exchanges.json')[0];
		const { id, input_file_id: fileId, created_at: createdAt } = page.data[0];
		const adapter = await replaying('openai', { ...page, has_more: false });
		expect(await adapter.findOrphanedBatch('key', 'print', createdAt * 1000 + 500, fileId)).toBe(
			id,
		);
	});
});
