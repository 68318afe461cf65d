import type { BatchCounts, BatchStatus } from './result';

export const IN_PROGRESS_STATUSES: ReadonlySet<BatchStatus> = new Set(['in_progress']);

export const TERMINAL_STATUS_MAP = {
	completed: 'success',
	failed: 'failed',
	expired: 'expired',
	cancelled: 'cancelled',
} as const satisfies Record<Exclude<BatchStatus, 'in_progress'>, string>;

/** A vendor's "completed" only means that it stopped, so success is read from the counts. */
export function evaluateBatchCounts({
	total,
	succeeded,
}: Pick<BatchCounts, 'total' | 'succeeded'>): 'succeeded' | 'partial' {
	return total > 0 && succeeded === total ? 'succeeded' : 'partial';
}
