import type { PriceList } from '../../pricing';
import { formatUsd, guessOutputTokens, isUnsettled } from '../state';
import type { CallMode, JobStop, JobView, RowOutcome } from '../state';

/** Until this many answers have landed, the assumed output still weighs on the measured one. */
const PRIOR_WEIGHT = 20;

/** What is left of `maxCostUsd` after what was paid and what is in flight. */
export class Budget {
	/** A row did not fit. */
	isExhausted = false;
	private admitted = 0;
	private billedCount = 0;
	private outputTokens = 0;
	private left: number;
	private readonly assumedOutput: number;

	/** Without `prices` there is no budget, and every row fits. */
	constructor(
		{ job, batches }: JobView,
		private readonly prices?: PriceList,
	) {
		this.left = job.settings.maxCostUsd ?? Infinity;
		this.assumedOutput = guessOutputTokens(job.settings, job.settings.maxTokens).expected;
		for (const batch of batches.filter((batch) => batch.job === job.seq)) {
			const paid = batch.cost ?? batch.estimated_cost;
			this.left -= isUnsettled(batch) ? Math.max(paid, batch.estimated_cost) : paid;
			this.billedCount += batch.billed_count;
			this.outputTokens += batch.output_tokens;
		}
	}

	/** Not even the first row fitted. */
	get admitsNothing(): boolean {
		return this.isExhausted && this.admitted === 0;
	}

	/** Sets the row's expected cost aside and gives it, or null if that would pass the budget. */
	reserve(model: string, inputTokens: number, mode: CallMode): number | null {
		if (!this.prices) return 0;
		const prior = Math.max(0, PRIOR_WEIGHT - this.billedCount);
		const outputTokens =
			(this.outputTokens + prior * this.assumedOutput) / (this.billedCount + prior);
		const cost = this.prices.costUsd(model, { inputTokens, outputTokens }, mode) ?? Infinity;
		if (cost > this.left) {
			this.isExhausted = true;
			return null;
		}
		this.left -= cost;
		this.admitted++;
		return cost;
	}

	/** Replaces a reserved amount by what the call really cost. */
	settle(reserved: number, outcome?: RowOutcome): void {
		this.left += reserved - (outcome ? (outcome.answer.costUsd ?? reserved) : 0);
		if (!outcome?.answer.usage) return;
		this.billedCount++;
		this.outputTokens += outcome.answer.usage.outputTokens;
	}
}

export function overBudget(maxCostUsd: number): JobStop {
	const message = `Not sent, because it would have passed the 'Max Cost (USD)' of ${formatUsd(maxCostUsd)}. Raise the budget and run again.`;
	return { reason: 'budget', message };
}
