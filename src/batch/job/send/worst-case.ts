import type { PriceList } from '../../pricing';
import { estimateTokens, mostTokens, type CallMode, type JobContext } from '../state';
import { outputCapOf, type DueRequest } from './due-requests';

/** Assumed of a model whose limits are not known. */
const LARGEST = { inputTokens: 1_000_000, outputTokens: 128_000 };

/** Nearly every model takes a cap of this size. A larger one may be refused. */
const SAFE_CAP = 16_384;

/**
 * A small budget caps answers that have no cap, or its first batch would be a row or two. The cap lets
 * this many rows fit in half the budget.
 */
const FIRST_WAVE_ROWS = 20;

/** Few answers are longer, so a budget caps them lower only when it is all but used up. */
export const ROOMY_CAP = 4096;

/** The most that a row can cost. */
export interface WorstCase {
	index: number;
	model: string;
	/** As estimated, and at most. */
	inputTokens: number;
	mostInputTokens: number;
	mostOutputTokens: number;
	worstUsd: number;
	/** Set where the budget, and not the user or the model, limits the answer. */
	outputCap?: number;
	/** Its last answer was cut off, so other rows tell nothing about its length. */
	isLong: boolean;
}

export class WorstCases {
	constructor(
		private readonly context: JobContext,
		private readonly prices: PriceList,
		private readonly mode: CallMode,
	) {}

	of(due: DueRequest): WorstCase {
		const { adapter, job } = this.context;
		const { model } = due.shared;
		const inputTokens = estimateTokens(due, job.settings);
		const contextWindow = adapter.maxInputTokens?.(model) ?? LARGEST.inputTokens;
		const mostInputTokens = Math.max(
			inputTokens,
			Math.min(mostTokens(due, job.settings), contextWindow),
		);
		const ownCap = job.settings.output.kind === 'embedding' ? 0 : outputCapOf(this.context, due);
		const outputCap = ownCap === null ? this.budgetCap(model) : undefined;
		const mostOutputTokens = ownCap ?? outputCap ?? this.modelLimit(model);
		const worstUsd = this.price(model, mostInputTokens, mostOutputTokens);
		const { index, cutOffs } = due.row;
		return {
			index,
			model,
			inputTokens,
			mostInputTokens,
			mostOutputTokens,
			worstUsd,
			outputCap,
			isLong: cutOffs > 0,
		};
	}

	/** The row with its answer capped at what this amount buys, unless that is under `leastTokens`. */
	within(row: WorstCase, usd: number, leastTokens: number): WorstCase | undefined {
		const { model, mostInputTokens, mostOutputTokens } = row;
		// A file's worst case alone can be more than a small budget. It then goes by its estimate.
		const inputTokens =
			this.price(model, mostInputTokens, 0) <= usd / 2 ? mostInputTokens : row.inputTokens;
		const inputUsd = this.price(model, inputTokens, 0);
		if (inputUsd > usd) return undefined;
		const affordable = (usd - inputUsd) / (this.price(model, inputTokens, 1) - inputUsd);
		if (mostOutputTokens === 0 || affordable >= mostOutputTokens) return row;
		return affordable < leastTokens
			? undefined
			: { ...row, outputCap: this.sendable(model, affordable) };
	}

	private budgetCap(model: string): number | undefined {
		const { maxCostUsd = Infinity, rowCount } = this.context.job.settings;
		const share = maxCostUsd / 2 / Math.min(rowCount, FIRST_WAVE_ROWS);
		const cap = Math.max(share / this.price(model, 0, 1), ROOMY_CAP);
		// A cap that gains less than this is not worth cutting any answer short.
		return cap < this.modelLimit(model) / 2 ? this.sendable(model, cap) : undefined;
	}

	private sendable(model: string, cap: number): number {
		const limit = this.context.adapter.maxOutputTokens?.(model);
		// On some models the prompt shares that limit.
		return Math.floor(
			Math.min(cap, limit ? Math.max(limit / 2, Math.min(limit, ROOMY_CAP)) : SAFE_CAP),
		);
	}

	private modelLimit(model: string): number {
		return this.context.adapter.maxOutputTokens?.(model) ?? LARGEST.outputTokens;
	}

	private price(model: string, inputTokens: number, outputTokens: number): number {
		return this.prices.costUsd(model, { inputTokens, outputTokens }, this.mode) ?? Infinity;
	}
}
