const { setTimeout: sleep } = require('node:timers/promises');

/** Calls `check` until it gives a truthy value, and returns that. `what` completes "waiting for". */
async function waitFor(what, check, { timeoutMs = 120_000, intervalMs = 200 } = {}) {
	const deadline = Date.now() + timeoutMs;
	for (;;) {
		const result = await check();
		if (result) return result;
		if (Date.now() > deadline) throw new Error(`Gave up after ${timeoutMs} ms waiting for ${what}`);
		await sleep(intervalMs);
	}
}

module.exports = { waitFor };
