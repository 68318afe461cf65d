import type { BatchCounts, BatchState, BatchStatus } from '../../contract';
import {
	isAbsentFile,
	isBilling,
	isQueueLimit,
	mayRefuseSchema,
	readErrorInfo,
	statedTokenLimit,
} from '../http/error-info';

/** An unknown status is `in_progress`: giving up on a live batch would buy its rows again. */
export function toBatchState(
	status: BatchStatus | undefined = 'in_progress',
	counts: BatchCounts,
	errors?: unknown,
): BatchState {
	const info = readErrorInfo(errors);
	const failed = status === 'in_progress' ? counts.failed : counts.total - counts.succeeded;
	const state: BatchState = {
		status,
		counts: counts.total > 0 ? { ...counts, failed: Math.max(0, failed) } : null,
		errorMessage: info.message || info.codes || null,
	};
	if (status !== 'failed') return state;
	// A fresh upload is not always visible to the vendor's own batch service.
	state.failure = { retryable: isAbsentFile(info), mayRefuseSchema: mayRefuseSchema(info) };
	if (!counts.succeeded && isQueueLimit(info) && !isBilling(info)) {
		state.queueRefusal = { limitTokens: statedTokenLimit(info) ?? null };
	}
	return state;
}
