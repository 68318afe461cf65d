import type { Usage } from '../contract';

/** USD per million tokens of each kind. NaN is unknown, and makes any sum that needs it unknown. */
export interface Rates {
	/** They apply to a request with more input tokens than this. */
	above: number;
	input: number;
	cacheRead: number;
	cacheWrite: number;
	output: number;
}

/** Rates for each way of sending, the longest context first. The last takes every request. */
export interface Tariff {
	batch: Rates[];
	ordinary: Rates[];
}

/** What vendors document for their batch APIs. */
const BATCH_SHARE = 0.5;

export const UNKNOWN_RATES: Rates[] = [
	{ above: -Infinity, input: NaN, cacheRead: NaN, cacheWrite: NaN, output: NaN },
];

export function atBatchDiscount(ratesBySize: Rates[], discountsCacheReads = true): Rates[] {
	return ratesBySize.map(({ above, input, cacheRead, cacheWrite, output }) => ({
		above,
		input: input * BATCH_SHARE,
		cacheRead: discountsCacheReads
			? cacheRead * BATCH_SHARE
			: Math.min(cacheRead, input * BATCH_SHARE),
		cacheWrite: cacheWrite * BATCH_SHARE,
		output: output * BATCH_SHARE,
	}));
}

export function costAt(ratesBySize: Rates[], usage: Usage): number | null {
	const { inputTokens, outputTokens, cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
	let index = 0;
	while (inputTokens <= ratesBySize[index]!.above) index++;
	const rates = ratesBySize[index]!;
	const cost =
		Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens) * rates.input +
		cachedInputTokens * rates.cacheRead +
		cacheWriteTokens * rates.cacheWrite +
		// An embedding has no output, and needs no price for it.
		(outputTokens === 0 ? 0 : outputTokens * rates.output);
	return Number.isNaN(cost) ? null : cost / 1e6;
}
