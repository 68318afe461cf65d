import type { PriceList } from '../../pricing';
import { formatUsd, guessOutputTokens, type CallMode } from '../state/costs';
import type { JobStop } from '../state/job';
import type { JobContext } from '../state/job-context';
import type { RowOutcome } from '../state/outcome';
import { isUnsettled, type JobView } from '../state/view-job';

/** Until this many answers have landed, the assumed output still weighs on the measured one. */
const PRIOR_WEIGHT = 20;

/** What is left of `maxCostUsd` after what was paid and what is in flight. */
export class Budget {
	/** A row did not fit. */
	isExhausted = false;
	private admitted = 0;

	private constructor(
		private left: number,
		private billedCount: number,
		private outputTokens: number,
		private readonly assumedOutput: number,
		private readonly prices?: PriceList,
	) {}

	static async of(context: JobContext, { job, batches }: JobView): Promise<Budget> {
		const { maxCostUsd, maxTokens } = job.settings;
		if (maxCostUsd === undefined) return new Budget(Infinity, 0, 0, 0);
		const assumed = guessOutputTokens(job.settings, maxTokens).expected;
		const budget = new Budget(maxCostUsd, 0, 0, assumed, await context.prices());
		for (const batch of batches) {
			if (batch.job !== job.seq) continue;
			const paid = batch.cost ?? batch.estimated_cost;
			budget.left -= isUnsettled(batch) ? Math.max(paid, batch.estimated_cost) : paid;
			budget.billedCount += batch.billed_count;
			budget.outputTokens += batch.output_tokens;
		}
		return budget;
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
