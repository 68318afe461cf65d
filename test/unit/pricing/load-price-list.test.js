const { calcPrice, findProvider } = require('@pydantic/genai-prices');
const fc = require('fast-check');

const { loadPriceList } = require('../../../src/batch/pricing');

const MILLION_EACH = { inputTokens: 1e6, outputTokens: 1e6 };

describe('listed prices', () => {
	const tokens = fc.oneof(fc.nat(300_000), fc.constantFrom(0, 128_000, 200_000, 272_000));
	const usages = fc
		.tuple(tokens, tokens, tokens, tokens)
		.map(([fresh, cachedInputTokens, cacheWriteTokens, outputTokens]) => ({
			inputTokens: fresh + cachedInputTokens + cacheWriteTokens,
			cachedInputTokens,
			cacheWriteTokens,
			outputTokens,
		}));

	test.each(['openai', 'anthropic', 'google', 'mistral', 'groq', 'azure'])(
		'agree with the price package for %s',
		async (providerId) => {
			const prices = await loadPriceList(providerId);
			const models = findProvider({ providerId })
				.models.map(({ id }) => id)
				// The package has old prices for these aliases.
				.filter((id) => providerId !== 'mistral' || !id.endsWith('-latest'))
				.filter((id) => {
					const listed = calcPrice({}, id, { providerId })?.model_price;
					return listed?.input_mtok && listed.output_mtok && !listed.requests_kcount;
				});
			const agrees = (model, usage) => {
				const counts = {
					input_tokens: usage.inputTokens,
					output_tokens: usage.outputTokens,
					cache_read_tokens: usage.cachedInputTokens,
					cache_write_tokens: usage.cacheWriteTokens,
				};
				const ordinary = calcPrice(counts, model, { providerId }).total_price;
				const batch = calcPrice(counts, model, {
					providerId,
					priceContext: { processing: 'batch' },
				}).total_price;
				expect(prices.costUsd(model, usage, 'ordinary')).toBeCloseTo(ordinary, 9);
				if (batch < ordinary) expect(prices.costUsd(model, usage, 'batch')).toBeCloseTo(batch, 9);
			};
			fc.assert(fc.property(fc.constantFrom(...models), usages, agrees), { seed: 1, numRuns: 300 });
		},
	);

	test.each([
		['openai', 'text-embedding-3-small', 0, 0.01],
		['google', 'gemini-3.5-flash', 1e6, 5.25],
		['mistral', 'mistral-large-2411', 1e6, 4],
	])(
		'halves the price of %s %s, which has no batch rate',
		async (provider, model, outputTokens, cost) => {
			expect(
				(await loadPriceList(provider)).costUsd(model, { inputTokens: 1e6, outputTokens }, 'batch'),
			).toBeCloseTo(cost, 9);
		},
	);

	test('leaves cache reads at the full price where the vendor does', async () => {
		const usage = { inputTokens: 1e6, cachedInputTokens: 1e6, outputTokens: 0 };
		expect((await loadPriceList('google')).costUsd('gemini-3.5-flash', usage, 'batch')).toBeCloseTo(
			0.15,
			9,
		);
	});

	test.each([
		['openai', 'gpt-5-mini-2025-08-07'],
		['openai', 'ft:gpt-4o-mini-2024-07-18:acme::a1'],
		['anthropic', 'claude-haiku-4-5-20251001'],
		['anthropic', 'claude-sonnet-4-20250514'],
		['google', 'models/gemini-2.5-flash-lite-preview-09-2025'],
		['azure', 'gpt-4o'],
	])('knows the %s release %s', async (provider, model) => {
		expect((await loadPriceList(provider)).costUsd(model, MILLION_EACH, 'batch')).toBeGreaterThan(
			0,
		);
	});

	test.each([
		['google', 'gemini-3.8-flash-lite'],
		['anthropic', 'claude-opus-4-10'],
		['openai', 'my-moderation-model'],
		['openai', 'claude-haiku-4-5'],
		['nobody', 'gpt-5-mini'],
		[null, 'gpt-5-mini'],
	])('gives null for %s %s', async (provider, model) => {
		expect((await loadPriceList(provider)).costUsd(model, MILLION_EACH, 'batch')).toBeNull();
	});
});

describe('overrides', () => {
	test.each([
		[null, { inputPerMillion: 2, outputPerMillion: 6 }, 8],
		[null, { inputPerMillion: 0, outputPerMillion: 0 }, 0],
		[null, { inputPerMillion: 2 }, null],
		[null, { outputPerMillion: 2 }, null],
		['openai', { inputPerMillion: 1 }, 3],
	])('with the list %s, %j costs %s and half that in a batch', async (provider, override, cost) => {
		const prices = await loadPriceList(provider, override);
		expect(prices.costUsd('gpt-5-mini', MILLION_EACH, 'ordinary')).toBe(cost);
		expect(prices.costUsd('gpt-5-mini', MILLION_EACH, 'batch')).toBe(cost && cost / 2);
	});

	test('cache reads keep their share of the input price', async () => {
		const prices = await loadPriceList('openai', { inputPerMillion: 10 });
		expect(
			prices.costUsd(
				'gpt-5-mini',
				{ inputTokens: 1e6, cachedInputTokens: 1e6, outputTokens: 0 },
				'ordinary',
			),
		).toBeCloseTo(1, 9);
	});

	test.each([-1, NaN])('refuses the price %s', async (inputPerMillion) => {
		await expect(loadPriceList(null, { inputPerMillion })).rejects.toThrow(/input price/);
	});
});
