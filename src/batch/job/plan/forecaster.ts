import { LlmBatchInputError } from '../../contract';
import type { PriceList } from '../../pricing';
import { addUsd, estimateTokens, formatUsd, guessOutputTokens, isPriced, roundUsd } from '../state';
import type { ResolvedOptions } from '../state';
import type { NormalRequest, RequestNormalizer } from './request-normalizer';
import type { Matches } from './reuse-matcher';

export interface Range<Value> {
	low: Value;
	expected: Value;
	high: Value;
}

export interface Forecast {
	inputTokens: number;
	outputTokens: Range<number>;
	/** Null where a price is unknown. */
	costUsd: Range<number | null>;
}

const BOUNDS = ['low', 'expected', 'high'] as const;

/** Remembers the size of each row, to price those that turn out to need sending. */
export class Forecaster {
	private readonly rows: { index: number; model: string; cap?: number; tokens: number }[] = [];

	constructor(
		private readonly options: ResolvedOptions,
		private readonly prices: PriceList,
	) {}

	add(index: number, { shared: { fields }, prompt, attachments }: NormalRequest): void {
		const files = attachments?.map((file) =>
			'url' in file ? file : { ...file, chunk: 0, bytes: Buffer.byteLength(file.base64, 'base64') },
		);
		const tokens = estimateTokens({ shared: fields, prompt, attachments: files });
		this.rows.push({ index, model: fields.model, cap: fields.maxTokens, tokens });
	}

	total(matches: Matches): Forecast {
		const mode = this.options.tier === 'standard' ? 'ordinary' : 'batch';
		const forecast: Forecast = {
			inputTokens: 0,
			outputTokens: { low: 0, expected: 0, high: 0 },
			costUsd: { low: 0, expected: 0, high: 0 },
		};
		for (const { index, model, cap, tokens } of this.rows) {
			if (matches.isFree[index]) continue;
			const output = guessOutputTokens(this.options, cap);
			forecast.inputTokens += tokens;
			for (const bound of BOUNDS) {
				const usage = { inputTokens: tokens, outputTokens: output[bound] };
				const cost = this.prices.costUsd(model, usage, mode);
				forecast.outputTokens[bound] += output[bound];
				forecast.costUsd[bound] = addUsd(forecast.costUsd[bound], cost);
			}
		}
		for (const bound of BOUNDS) forecast.costUsd[bound] = roundUsd(forecast.costUsd[bound]);
		return forecast;
	}

	/** Throws unless the rows to send are expected to fit the budget. */
	assertWithin(budget: number, requests: RequestNormalizer, matches: Matches): void {
		const unpriced = [...requests.models].find(
			(name) => !isPriced(this.prices, this.options, name),
		);
		if (unpriced !== undefined) {
			throw new LlmBatchInputError(
				`'Max Cost (USD)' cannot be kept, because the price of ${unpriced} is unknown`,
				"Set 'Input Price per Million Tokens' and 'Output Price per Million Tokens', or remove the budget. Nothing was sent.",
			);
		}
		if (requests.usesTools) {
			throw new LlmBatchInputError(
				"'Max Cost (USD)' cannot be kept, because the tools in 'Request Parameters' have no known price",
				'Remove the tools or the budget. Nothing was sent.',
			);
		}
		const expected = this.total(matches).costUsd.expected ?? 0;
		if (expected > budget) {
			throw new LlmBatchInputError(
				`The estimated cost of ${formatUsd(expected)} is over the 'Max Cost (USD)' of ${formatUsd(budget)}`,
				"Raise the budget, send fewer rows, or set 'Max Tokens' if the answers are short. Nothing was sent.",
			);
		}
	}
}
