const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const Ajv = require('ajv/dist/2020');

const { createAdapter } = require('../../src/batch/registry');
const { TEXT, collect, encodedBody, submit } = require('../unit/adapters/helpers');

// Third parties' recordings and specs, which the repository does not hold.
const VENDORS = join(__dirname, '../../../shared/vendors');
const describeIfPresent = existsSync(VENDORS) ? describe : describe.skip;

const text = (path) => readFileSync(join(VENDORS, path), 'utf8');
const recorded = (path) => JSON.parse(text(`recorded/${path}`));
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

describeIfPresent('real replies', () => {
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
		['openai', 'responses', () => text('recorded/openai/responses.results.jsonl'), [18, 109]],
		[
			'anthropic',
			'two-requests',
			() => text('recorded/anthropic/two-requests.results.jsonl'),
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
			text('recorded/openai/embeddings.results.jsonl'),
		);
		expect(outputs.map(({ value }) => value[0])).toEqual([-0.048309326171875, -0.0924072265625]);
	});

	test("Gemini's result files give text and vectors", async () => {
		const { batch } = recorded('gemini/file-input.reserialised.json');
		const read = (kind) =>
			outputsOf('gemini', batch, text(`recorded/gemini/file-${kind}.results.jsonl`));
		expect((await read('generate')).outputs[0].text).toMatch(/^AI learns patterns/);
		expect((await read('embeddings')).outputs[0].value).toHaveLength(3);
	});

	test("Groq's results give the answer without the reasoning", async () => {
		// The client that saved these wrote null as an empty object.
		const { batch, results } = JSON.parse(
			text('recorded/groq/chat-structured.reserialised.json').replace(/: ?\{\}/g, ':null'),
		);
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

describeIfPresent.each([
	{
		name: 'openai',
		load: () => JSON.parse(text('specs/openai-openapi.json')),
		model: 'gpt-5.6-luna',
		shapes: ['CreateResponse', 'CreateEmbeddingRequest', 'CreateBatchRequest'],
	},
	{
		name: 'custom',
		load: () => JSON.parse(text('specs/openai-openapi.json')),
		model: 'gpt-5.6-luna',
		shapes: ['CreateChatCompletionRequest', 'CreateEmbeddingRequest', 'CreateBatchRequest'],
	},
	{
		name: 'mistral',
		load: () => require('js-yaml').load(text('specs/mistral-openapi.yaml')),
		model: 'mistral-small-latest',
		shapes: ['ChatCompletionRequest', 'EmbeddingRequest', 'CreateBatchJobRequest'],
	},
])('requests of $name fit the OpenAPI spec', ({ name, load, model, shapes }) => {
	const [generate, embed, create] = shapes;
	const fetch = jest.fn(async () => Response.json({ id: '5cdf78f8-1ab4-4c3d-9d38-2dd9735dac5f' }));
	let ajv, adapter;
	const faults = (shape, body) =>
		ajv.validate(`spec#/components/schemas/${shape}`, body) ? [] : ajv.errors;

	beforeAll(async () => {
		const { components, paths } = load();
		components.schemas.CreateBatchRequest ??=
			paths['/batches']?.post.requestBody.content['application/json'].schema;
		// The specs mix in older keywords, and their `oneOf` branches overlap.
		const spec = JSON.parse(
			JSON.stringify({ components }).replaceAll('"oneOf":', '"anyOf":'),
			(key, value) =>
				['nullable', '$recursiveAnchor', '$recursiveRef'].includes(key) ? undefined : value,
		);
		ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false }).addSchema(
			spec,
			'spec',
		);
		adapter = await createAdapter(name, {
			apiKey: 'key',
			baseUrl: 'https://llm.test',
			protocol: 'openaiChat',
			fetch,
		});
	});

	test('a plain and a full request', () => {
		const full = {
			model,
			prompt: 'Look',
			systemPrompt: 'Rules. '.repeat(700),
			sharesSystemPrompt: true,
			maxTokens: 100,
			temperature: 0.5,
			reasoningEffort: 'high',
			turns: [
				{ role: 'user', content: 'a' },
				{ role: 'assistant', content: 'b' },
			],
			attachments: [
				{ kind: 'image', url: 'https://files.test/a.png' },
				{ kind: 'pdf', mimeType: 'application/pdf', base64: 'cGRm' },
			],
		};
		const output = {
			kind: 'json',
			schema: { type: 'object', properties: { a: { type: 'string' } } },
		};
		expect(faults(generate, encodedBody(adapter, { model, prompt: 'Hi' }, TEXT))).toEqual([]);
		const body = encodedBody(adapter, full, output);
		expect(faults(generate, body)).toEqual([]);
		expect(faults(generate, { ...body, temperature: 'warm' })).not.toEqual([]);
	});

	test('an embedding', () => {
		const output = { kind: 'embedding', dimensions: 256 };
		expect(faults(embed, encodedBody(adapter, { model, prompt: 'Hi' }, output))).toEqual([]);
	});

	test('a create', async () => {
		await submit(adapter, ['Hi'], { model });
		expect(faults(create, JSON.parse(fetch.mock.lastCall[1].body))).toEqual([]);
	});
});
