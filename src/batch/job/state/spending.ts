// What the jobs of one node and execution have taken from the budget that they share.
import { readRoundBatches, type BatchRecord, type Round, type Sql } from '../../store';
import { isUnsettled } from './view-job';

export const CALLS_AT_ONCE = 8;

/** How far an unlikely run of long answers may take the bill past the budget. */
export const BUDGET_TOLERANCE = 1.04;

export type Spending = Awaited<ReturnType<typeof readSpending>>;

export async function readSpending(sql: Sql, job: Round) {
	const batches = await readRoundBatches(sql, job);
	const sum = (of: BatchRecord[], amount: (batch: BatchRecord) => number) =>
		of.reduce((total, batch) => total + amount(batch), 0);
	// A batch that ended early has answered only its first or its quickest rows.
	const sample = batches.filter(
		(batch) =>
			batch.job === job.seq &&
			batch.mode === 'batch' &&
			batch.state === 'landed' &&
			batch.worst_cost > 0 &&
			2 * pricedCount(batch) >= batch.request_count,
	);
	return {
		paidUsd: sum(batches, paid),
		/** With what the batches in flight hold. */
		committedUsd: sum(batches, (batch) =>
			isUnsettled(batch) ? Math.max(paid(batch), batch.estimated_cost) : paid(batch),
		),
		/** What an answered row has cost on average, or 0. */
		rowUsd: sum(batches, ({ cost }) => cost ?? 0) / Math.max(1, sum(batches, pricedCount)),
		isInFlight: batches.some(isUnsettled),
		/** This job's answered rows: what they cost, and what they could have. */
		sample: {
			count: sum(sample, pricedCount),
			costUsd: sum(sample, ({ cost }) => cost ?? 0),
			worstUsd: sum(
				sample,
				(batch) => (pricedCount(batch) * batch.worst_cost) / batch.request_count,
			),
		},
	};
}

const pricedCount = (batch: BatchRecord) => batch.billed_count - batch.unpriced_count;

/** A request that may have been billed counts at its worst. */
function paid(batch: BatchRecord): number {
	const isAbandoned = batch.mode === 'ordinary' && batch.state === 'void';
	const lostCalls = isAbandoned
		? Math.min(CALLS_AT_ONCE, batch.request_count - batch.billed_count)
		: 0;
	const worstPerRow = Math.max(batch.worst_cost, batch.estimated_cost) / batch.request_count;
	const known = batch.cost ?? batch.estimated_cost;
	return known + (batch.unpriced_count + lostCalls) * worstPerRow;
}
