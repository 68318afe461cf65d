import { LlmBatchVendorError, SECOND, type Clock } from '../contract';

/** This loop holds a worker while it sleeps, so a longer wait is left for the caller to schedule. */
const MAX_RETRY_AFTER = 10 * SECOND;

export interface RetryPolicy {
	/** The wait before each repeat, in milliseconds. */
	delays: readonly number[];
	shouldRetry(error: unknown): boolean;
}

/**
 * Repeats `attempt` as the policy allows, and waits longer where a vendor asks for it. Rejects with
 * the last attempt's error, also when the signal aborts a wait.
 */
export async function retry<Result>(
	attempt: () => Promise<Result>,
	policy: RetryPolicy,
	clock: Clock,
	signal?: AbortSignal,
): Promise<Result> {
	for (const delay of policy.delays) {
		try {
			return await attempt();
		} catch (error) {
			if (!policy.shouldRetry(error) || signal?.aborted) throw error;
			const retryAfter = error instanceof LlmBatchVendorError ? (error.retryAfterMs ?? 0) : 0;
			if (retryAfter > MAX_RETRY_AFTER) throw error;
			await clock.sleep(Math.max(delay, retryAfter), signal).catch(() => {
				throw error;
			});
		}
	}
	return await attempt();
}
