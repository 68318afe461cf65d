import { setImmediate } from 'node:timers/promises';

/** Gets a query under way, so that the store answers it while this thread does other work. */
export async function readAhead<Result>(query: Promise<Result>): Promise<() => Promise<Result>> {
	// Its failure is reported when the result is asked for, and does not matter if it never is.
	query.catch(() => {});
	await setImmediate();
	return () => query;
}
