import type { BatchCounts, BatchState, BatchStatus } from '../../contract';
import { isBilling, isQueueLimit, readComplaint, statedTokenLimit } from '../http/vendor-complaint';

/** An unknown status is `in_progress`: giving up on a live batch would buy its rows again. */
export function toBatchState(
	status: BatchStatus | undefined = 'in_progress',
	counts: BatchCounts,
	errors?: unknown,
): BatchState {
	const complaint = readComplaint(errors);
	const failed = status === 'in_progress' ? counts.failed : counts.total - counts.succeeded;
	const state: BatchState = {
		status,
		counts: counts.total > 0 ? { ...counts, failed: Math.max(0, failed) } : null,
		errorMessage: complaint.message || complaint.codes || null,
	};
	if (
		status === 'failed' &&
		!counts.succeeded &&
		isQueueLimit(complaint) &&
		!isBilling(complaint)
	) {
		state.queueRefusal = { limitTokens: statedTokenLimit(complaint) ?? null };
	}
	return state;
}
