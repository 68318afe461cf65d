import { LlmBatchVendorError, SECOND, type Clock } from '../../contract';

/** A longer wait is the caller's to schedule: it can park, and this code holds a worker. */
const MAX_RETRY_AFTER = 10 * SECOND;

export interface RetryPolicy {
	/** The wait before each repeat. */
	delays: readonly number[];
	repeats(error: LlmBatchVendorError): boolean;
}

export const READ_POLICY: RetryPolicy = {
	delays: [0.5 * SECOND, 2 * SECOND],
	repeats: (error) => error.isTransient,
};

export async function retry<T>(
	attempt: () => Promise<T>,
	policy: RetryPolicy,
	clock: Clock,
	signal?: AbortSignal,
): Promise<T> {
	for (const delay of policy.delays) {
		try {
			return await attempt();
		} catch (error) {
			if (!(error instanceof LlmBatchVendorError) || !policy.repeats(error)) throw error;
			const { retryAfterMs = 0 } = error;
			if (retryAfterMs > MAX_RETRY_AFTER || signal?.aborted) throw error;
			await clock.sleep(Math.max(delay, retryAfterMs), signal).catch(() => {
				throw error;
			});
		}
	}
	return await attempt();
}

export function readRetryAfter(headers: Headers | undefined, now: number): number | undefined {
	const milliseconds = Number(headers?.get('retry-after-ms') ?? NaN);
	const header = headers?.get('retry-after') ?? '';
	const wait = [milliseconds, header ? Number(header) * SECOND : NaN, Date.parse(header) - now];
	const stated = wait.find(Number.isFinite);
	return stated === undefined ? undefined : Math.max(0, stated);
}
