import { isVendorFault, LlmBatchStoreError, SECOND, type Clock } from '../contract';
import { retry } from './retry';

/** Long enough for a database to restart, and shorter than a lease. */
const DELAYS = [1, 2, 4, 8, 15].map((seconds) => seconds * SECOND);

/** Repeats `work` for about half a minute while the store has a transient fault. */
export function retryStoreFaults<Result>(clock: Clock, work: () => Promise<Result>) {
	const shouldRetry = (error: unknown) => error instanceof LlmBatchStoreError && error.isTransient;
	return retry(work, { delays: DELAYS, shouldRetry }, clock);
}

/** Vendors now and then refuse a valid key. A revoked one still fails within seconds. */
export function retryAuthFaults<Result>(clock: Clock, work: () => Promise<Result>) {
	const shouldRetry = (error: unknown) => isVendorFault(error, 'auth');
	return retry(work, { delays: [SECOND, 2 * SECOND], shouldRetry }, clock);
}
