import { LlmBatchStoreError, SECOND, type Clock } from '../../contract';

/** Long enough for a database to restart, and shorter than a lease. */
const DELAYS = [1, 2, 4, 8, 15].map((seconds) => seconds * SECOND);

/** Repeats `work` for about half a minute while the store fails. */
export async function retryStoreFaults<Result>(
	clock: Clock,
	work: () => Promise<Result>,
): Promise<Result> {
	for (const delay of DELAYS) {
		try {
			return await work();
		} catch (error) {
			if (!(error instanceof LlmBatchStoreError)) throw error;
			await clock.sleep(delay);
		}
	}
	return work();
}
