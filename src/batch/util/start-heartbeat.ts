/** Renews a claim until the returned function is called. After a failure it tries at the next beat. */
export function startHeartbeat(everyMs: number, renew: () => Promise<unknown>): () => void {
	const timer = setInterval(() => void renew().catch(() => {}), everyMs).unref();
	return () => clearInterval(timer);
}
