const { loadPriceList } = require('../../../src/batch/pricing');

async function batchPrice(provider, model) {
	const usage = { inputTokens: 1e6, outputTokens: 1e6 };
	return (await loadPriceList(provider)).costUsd(model, usage, 'batch');
}

test.each([
	['mistral-small-latest', 0.375],
	['mistral-large-latest', 1],
	['mistral-medium', 4.5],
	['ministral-3b-latest', 0.1],
	['ministral-14b-latest', 0.2],
])('%s is priced as the model that it now names', async (model, usd) => {
	expect(await batchPrice('mistral', model)).toBeCloseTo(usd);
});

test.each([
	['mistral', 'magistral-medium-latest'],
	['mistral', 'devstral-small-latest'],
])("the price of %s's %s is unknown, as the model behind it is", async (provider, model) => {
	expect(await batchPrice(provider, model)).toBeNull();
});

test('an alias within one version keeps the price of that version', async () => {
	expect(await batchPrice('openai', 'gpt-5.2-chat-latest')).toBeCloseTo(7.875);
});
