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
