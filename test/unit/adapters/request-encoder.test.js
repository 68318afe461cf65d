const { LlmBatchInputError } = require('../../../src/batch/contract');
const { createAdapter } = require('../../../src/batch/registry');
const { TEXT, encodedBody } = require('./helpers');

const JSON_OUTPUT = {
	kind: 'json',
	schema: { type: 'object', properties: { a: { type: 'string' } } },
};
const LONG = 'Rules. '.repeat(700);

const connect = (name, options) =>
	createAdapter(name, {
		apiKey: 'key',
		baseUrl: 'https://llm.test',
		protocol: 'openaiChat',
		...options,
	});
const bodyOf = async (name, request, output) =>
	encodedBody(await connect(name), { model: 'm', prompt: 'Hi', ...request }, output);
const messages = [{ role: 'user', content: 'Hi' }];

test.each([
	['openai', { model: 'm', store: false, input: 'Hi' }],
	['anthropic', { model: 'm', max_tokens: 16_000, messages }],
	['gemini', { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] }],
	['mistral', { model: 'm', messages }],
	['groq', { model: 'm', messages }],
])('%s is sent only what is set', async (name, body) => {
	expect(await bodyOf(name, { systemPrompt: '' })).toEqual(body);
});

test.each([
	['openai', 'm', { max_output_tokens: 50, temperature: 0, reasoning: { effort: 'low' } }],
	['anthropic', 'm', { max_tokens: 50, temperature: 0, output_config: { effort: 'low' } }],
	[
		'gemini',
		'gemini-3.8-flash',
		{
			generationConfig: {
				maxOutputTokens: 50,
				temperature: 0,
				thinkingConfig: { thinkingLevel: 'LOW' },
			},
		},
	],
	[
		'gemini',
		'gemini-2.5-flash',
		{ generationConfig: { thinkingConfig: { thinkingBudget: 1024 } } },
	],
	['mistral', 'm', { max_tokens: 50, temperature: 0, reasoning_effort: 'low' }],
	['azure', 'm', { max_completion_tokens: 50 }],
	['custom', 'qwen-plus', { max_tokens: 50 }],
	['custom', 'openai/gpt-5-mini', { max_completion_tokens: 50 }],
])('%s has its own field names for %s', async (name, model, fields) => {
	expect(
		await bodyOf(name, { model, maxTokens: 50, temperature: 0, reasoningEffort: 'low' }),
	).toMatchObject(fields);
});

test('a row never gets the settings of the row before it', async () => {
	const adapter = await connect('openai');
	const encode = adapter.requestEncoder(TEXT);
	const request = { model: 'gpt-6-luna', prompt: 'Hi', params: { top_p: 0.1 } };
	const changes = {
		systemPrompt: LONG,
		sharesSystemPrompt: true,
		maxTokens: 20,
		temperature: 1,
		reasoningEffort: 'low',
		model: 'gpt-5',
	};
	const check = () =>
		expect(JSON.parse(encode(request, 'id')).body).toEqual(encodedBody(adapter, request));
	check();
	for (const [key, value] of Object.entries(changes)) {
		request[key] = value;
		check();
	}
	request.params.top_p = 0.2;
	check();
});

test('a directive that is given is used, and not built again', async () => {
	const encode = (await connect('openai')).requestEncoder(JSON_OUTPUT, { text: 'given' });
	expect(JSON.parse(encode({ model: 'm', prompt: 'Hi' }, 'id')).body.text).toBe('given');
});

test('half an emoji is made well-formed, and text that looks like one is kept', async () => {
	const body = await bodyOf('openai', { prompt: 'a\ud83d \\ud83d', systemPrompt: '\udc00' });
	expect(body).toMatchObject({ input: 'a\ufffd \\ud83d', instructions: '\ufffd' });
});

describe('params', () => {
	test.each([
		[
			'openai',
			{ text: { verbosity: 'low' }, reasoning: { summary: 'auto' } },
			{
				text: { verbosity: 'low', format: { type: 'json_schema' } },
				reasoning: { effort: 'low', summary: 'auto' },
			},
		],
		[
			'anthropic',
			{ output_config: { extra: 1 } },
			{ output_config: { extra: 1, effort: 'low', format: { type: 'json_schema' } } },
		],
		[
			'gemini',
			{ generation_config: { top_p: 0.5 } },
			{ generationConfig: { topP: 0.5, responseMimeType: 'application/json' } },
		],
	])('merge into the nested fields of %s', async (name, params, fields) => {
		expect(await bodyOf(name, { params, reasoningEffort: 'low' }, JSON_OUTPUT)).toMatchObject(
			fields,
		);
	});

	test.each([
		['openai', { model: 'x' }, 'model'],
		['openai', { input: 'x' }, 'input'],
		['openai', { store: true }, 'store'],
		['openai', { text: { format: null } }, 'text.format'],
		['openai', { text: null }, 'text'],
		['anthropic', { max_tokens: 1 }, 'max_tokens'],
		['anthropic', { stream: true }, 'stream'],
		['gemini', { generation_config: { max_output_tokens: 1 } }, 'generationConfig.maxOutputTokens'],
		['mistral', { response_format: {} }, 'response_format'],
	])('of %s cannot be %j', async (name, params, key) => {
		await expect(bodyOf(name, { params })).rejects.toThrow(`'${key}'`);
	});
});

describe('prompt caching', () => {
	const shared = { systemPrompt: LONG, sharesSystemPrompt: true };

	test.each([
		[shared, true],
		[{ systemPrompt: LONG }, false],
		[{ ...shared, systemPrompt: 'Short' }, false],
	])('marks only a long system prompt that is shared (%#)', async (request, marked) => {
		const { system } = await bodyOf('anthropic', request);
		expect(system[0].cache_control).toEqual(marked ? { type: 'ephemeral' } : undefined);

		const body = await bodyOf('openai', { ...request, model: 'gpt-6-luna' });
		expect(body.prompt_cache_options).toEqual({ mode: 'explicit' });
		expect(JSON.stringify(body).includes('prompt_cache_breakpoint')).toBe(marked);
	});

	test.each([
		['gpt-5.6-luna', true],
		['gpt-5.10', true],
		['ft:gpt-6-luna:acme::a1', true],
		['gpt-5.4-mini', false],
		['gpt-5-2025-08-07', false],
		['o3', false],
	])('for %s uses the newer cache fields: %s', async (model, used) => {
		expect(
			JSON.stringify(await bodyOf('openai', { ...shared, model })).includes('prompt_cache'),
		).toBe(used);
	});
});

const image = { kind: 'image', mimeType: 'image/png', base64: 'aW1n' };

test.each(
	[
		['openai', { model: undefined }, 'no model'],
		['openai', { prompt: ' ' }, 'no prompt'],
		['openai', { maxTokens: 15 }, '15 as max tokens'],
		['openai', { temperature: NaN }, 'temperature'],
		['openai', { params: [] }, 'not a JSON object'],
		['anthropic', { temperature: 1.5 }, 'temperature of 1.5'],
		['anthropic', { reasoningEffort: 'minimal' }, "effort 'minimal'"],
		['anthropic', { attachments: [{ ...image, mimeType: 'image/bmp' }] }, 'image/bmp'],
		['anthropic', { attachments: [{ ...image, base64: 'A'.repeat(8e6) }] }, 'is 6 MB'],
		['gemini', { attachments: [{ kind: 'pdf', url: 'https://files.test/a.pdf' }] }, 'from a URL'],
		['groq', { attachments: [{ ...image, kind: 'pdf' }] }, 'does not take PDFs'],
		['groq', { prompt: 'é'.repeat(2e6) }, 'one request is 4 MB'],
	].map(([name, request, words]) => ({ name, request, words })),
)('$name refuses a request with "$words"', async ({ name, request, words }) => {
	await expect(bodyOf(name, request)).rejects.toThrow(LlmBatchInputError);
	await expect(bodyOf(name, request)).rejects.toThrow(words);
});
