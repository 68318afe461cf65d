const { LlmBatchInputError } = require('../../../src/batch/contract');
const { createAdapter } = require('../../../src/batch/registry');

const connect = (name) => createAdapter(name, { apiKey: 'key', baseUrl: 'https://llm.test' });

test.each([
	['openai', ' openai:gpt-5-mini', 'gpt-5-mini'],
	['openai', 'ft:gpt-4o-mini:acme::a1', 'ft:gpt-4o-mini:acme::a1'],
	['gemini', 'gemini:models/gemini-3.8-flash', 'gemini-3.8-flash'],
	['custom', 'mistral:7b', 'mistral:7b'],
	['custom', 'custom:7b', 'custom:7b'],
])('%s reads the model %j as %j', async (name, model, bare) => {
	expect((await connect(name)).resolveRequestModel(model)).toBe(bare);
});

test.each([
	['openai', 'anthropic:claude-haiku-4-5'],
	['openai', 'openai:'],
	['gemini', '../files/a'],
])('%s refuses the model %j', async (name, model) => {
	const adapter = await connect(name);
	expect(() => adapter.resolveRequestModel(model)).toThrow(LlmBatchInputError);
});

test.each([
	['openai', 'text-embedding-3-large', 3072],
	['azure', 'text-embedding-3-small', 1536],
	['gemini', 'gemini-embedding-001', 3072],
	['mistral', 'mistral-embed', 1024],
	['azure', 'my-deployment', null],
	['openai', 'constructor', null],
	['anthropic', 'text-embedding-3-small', null],
])('%s gives the vector length of %s as %j', async (name, model, dimensions) => {
	expect((await connect(name)).embeddingDimensions(model)).toBe(dimensions);
});

test.each([
	['openai', 'gpt-4o-mini-2024-07-18', 16_384],
	['openai', 'gpt-4o-2024-05-13', 4096],
	['openai', 'ft:gpt-4.1-mini:acme::a1', 32_768],
	['openai', 'gpt-5-pro', 272_000],
	['openai', 'gpt-6.3-astra', 128_000],
	['openai', 'gpt-7', null],
	['anthropic', 'claude-haiku-4-5-20251001', 64_000],
	['anthropic', 'claude-opus-5-6', 128_000],
	['gemini', 'gemini-3.8-flash', 65_536],
	['gemini', 'gemini-2.5-flash-image', null],
	['gemini', 'gemini-flash-latest', null],
	['groq', 'openai/gpt-oss-20b', 65_536],
	['mistral', 'mistral-small-latest', 262_144],
	['azure', 'my-deployment', null],
	['custom', 'gpt-4o', null],
])('%s gives the longest answer of %s as %j', async (name, model, tokens) => {
	expect((await connect(name)).maxOutputTokens(model)).toBe(tokens);
});

test.each([
	['azure', 'https://llm.test', true],
	['custom', 'https://acme.openai.azure.com/openai/v1', true],
	['openai', 'https://acme.services.ai.azure.com/openai/v1', true],
	['custom', 'https://llm.test', undefined],
])('%s at %s has models that take only batches: %s', async (name, baseUrl, batchOnly) => {
	const { features } = await createAdapter(name, { apiKey: 'key', baseUrl });
	expect(features.batchOnlyModels).toBe(batchOnly);
});

test.each([
	['openai', 'gpt-4o-mini', 128_000],
	['openai', 'gpt-5-mini', 400_000],
	['openai', 'gpt-5.4', 1_050_000],
	['anthropic', 'claude-haiku-4-5', 200_000],
	['anthropic', 'claude-sonnet-4-5-20250929', 1_000_000],
	['gemini', 'gemini-4-neon', 1_048_576],
	['groq', 'openai/gpt-oss-20b', 131_072],
	['mistral', 'mistral-small-latest', 262_144],
	['mistral', 'some-new-model', null],
])('%s gives the context window of %s as %j', async (name, model, tokens) => {
	expect((await connect(name)).maxInputTokens(model)).toBe(tokens);
});
