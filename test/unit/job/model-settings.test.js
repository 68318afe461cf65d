const { reasoningEfforts } = require('../../../src/batch/registry');
const { DEFAULT_MODELS, purposeOf } = require('../../fake-vendor/models');
const { createWorld } = require('../../support/job-world');
const { TEXT, encodedBody } = require('../adapters/helpers');

const adapterOf = async (provider) => (await createWorld({ provider })).context.adapter;

test.each(['openai', 'anthropic', 'gemini', 'mistral', 'groq'])(
	'%s is never sent an effort or a temperature that its model refuses',
	async (provider) => {
		const adapter = await adapterOf(provider);
		const refusedByVendor = [];
		for (const model of DEFAULT_MODELS[provider].filter((name) => purposeOf(name) === 'chat')) {
			for (const reasoningEffort of [undefined, ...reasoningEfforts]) {
				for (const temperature of [undefined, 0.2]) {
					const request = { model, prompt: 'a', reasoningEffort, temperature };
					const error = await adapter.callOnce(request, TEXT).then(
						() => undefined,
						(reason) => reason,
					);
					if (error && error.name !== 'LlmBatchInputError') refusedByVendor.push(request);
				}
			}
		}
		expect(refusedByVendor).toEqual([]);
	},
);

test.each([
	['mistral', 'mistral-small-latest', 'minimal', '"reasoning_effort":"none"'],
	['mistral', 'mistral-small-latest', 'medium', '"reasoning_effort":"high"'],
	['gemini', 'gemini-3.8-flash', 'none', '"thinkingLevel":"LOW"'],
	['gemini', 'gemini-3.5-flash', 'none', '"thinkingLevel":"MINIMAL"'],
	['gemini', 'gemini-2.5-flash', 'none', '"thinkingBudget":0'],
	['gemini', 'gemini-2.5-pro', 'none', '"thinkingBudget":512'],
	['gemini', 'gemini-4-argon', 'max', '"thinkingLevel":"HIGH"'],
	['anthropic', 'claude-opus-4-6', 'xhigh', '"effort":"high"'],
	['anthropic', 'claude-opus-5-6', 'none', '"effort":"low"'],
	['openai', 'gpt-5-mini', 'none', '"effort":"minimal"'],
	['openai', 'gpt-5.4', 'minimal', '"effort":"low"'],
	['azure', 'gpt-5.6-luna', 'max', '"reasoning_effort":"xhigh"'],
	['openai', 'gpt-9', 'minimal', '"effort":"minimal"'],
	['groq', 'qwen/qwen3-32b', 'default', '"reasoning_effort":"default"'],
])('%s sends %s the effort %s as %s', async (provider, model, reasoningEffort, sent) => {
	const body = encodedBody(await adapterOf(provider), { model, prompt: 'a', reasoningEffort });
	expect(JSON.stringify(body)).toContain(sent);
});

test.each([
	['openai', { model: 'gpt-4o-mini', temperature: 0, reasoningEffort: 'none' }],
	['openai', { model: 'gpt-5.4-mini', temperature: 0 }],
	['openai', { model: 'gpt-6-luna', temperature: 0, reasoningEffort: 'none' }],
	['openai', { model: 'gpt-6-luna', temperature: 0, params: { reasoning: { effort: 'none' } } }],
	['openai', { model: 'gpt-5-mini', temperature: 1 }],
	['anthropic', { model: 'claude-haiku-4-5', temperature: 0 }],
	['mistral', { params: { n: 1 } }],
	['openai', { params: { service_tier: 'flex' } }],
])('%s answers %j', async (provider, settings) => {
	const world = await createWorld({ provider });
	world.expectAnsweredOnce(await world.run([{ prompt: 'a', ...settings }]), ['a']);
});

test.each([
	['anthropic', { model: 'claude-sonnet-5-6', temperature: 0 }, "'Temperature'"],
	['openai', { model: 'gpt-5-mini', temperature: 0 }, "'Temperature'"],
	['openai', { model: 'gpt-6-luna', temperature: 0 }, "'Temperature'"],
	['openai', { model: 'gpt-4o-mini', reasoningEffort: 'high' }, "'Reasoning Effort'"],
	['mistral', { params: { n: 2 } }, "'n'"],
	['groq', { params: { n: '3' } }, "'n'"],
	['custom', { params: { best_of: 5 } }, "'best_of'"],
	['gemini', { params: { generation_config: { candidate_count: 4 } } }, 'candidateCount'],
	['openai', { params: { service_tier: 'priority' } }, "'service_tier'"],
	['gemini', { params: { service_tier: 'PRIORITY' } }, "'serviceTier'"],
	['anthropic', { params: { speed: 'fast' } }, "'speed'"],
])('%s refuses %j before any call', async (provider, settings, named) => {
	const world = await createWorld({ provider });
	await expect(world.plan([{ prompt: 'a', ...settings }])).rejects.toThrow(named);
	expect(world.vendor.calls).toEqual([]);
});
