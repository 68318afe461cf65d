import type { Usage } from '../contract';

/** USD per million tokens of each kind. NaN is unknown, and makes any sum that needs it unknown. */
export interface Rates {
	input: number;
	cacheRead: number;
	cacheWrite: number;
	output: number;
}

/** The rates of a request with more input tokens than `above`. */
export interface Tier extends Rates {
	above: number;
}

/** Tiers for each way of sending, the longest context first. The last takes every request. */
export interface Tariff {
	batch: Tier[];
	ordinary: Tier[];
}

/** What vendors document for their batch APIs. */
const BATCH_SHARE = 0.5;

export const UNKNOWN_TIERS: Tier[] = [
	{ above: -Infinity, input: NaN, cacheRead: NaN, cacheWrite: NaN, output: NaN },
];

export function atBatchDiscount(tiers: Tier[], discountsCacheReads = true): Tier[] {
	return tiers.map(({ above, input, cacheRead, cacheWrite, output }) => ({
		above,
		input: input * BATCH_SHARE,
		cacheRead: discountsCacheReads
			? cacheRead * BATCH_SHARE
			: Math.min(cacheRead, input * BATCH_SHARE),
		cacheWrite: cacheWrite * BATCH_SHARE,
		output: output * BATCH_SHARE,
	}));
}

export function costAt(tiers: Tier[], usage: Usage): number | null {
	const { inputTokens, outputTokens, cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
	let index = 0;
	while (inputTokens <= tiers[index]!.above) index++;
	const rates = tiers[index]!;
	const cost =
		Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens) * rates.input +
		cachedInputTokens * rates.cacheRead +
		cacheWriteTokens * rates.cacheWrite +
		// An embedding has no output, and needs no price for it.
		(outputTokens === 0 ? 0 : outputTokens * rates.output);
	return Number.isNaN(cost) ? null : cost / 1e6;
}
