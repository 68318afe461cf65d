const { MINUTE } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');

test.each([
	['upload', { tier: 'batch' }, 3],
	['ordinary', { tier: 'standard' }, 8],
])('a long rate limit on one %s call starts no further one', async (on, options, atOnce) => {
	const world = await createWorld({ adapterLimits: { maxRequests: 2 } });
	const prompts = numbered(60);
	const jobId = await world.plan(prompts, options);
	world.vendor.fault({ on, status: 429, retryAfter: 900 });
	const { notBefore } = await world.check(jobId);
	expect(world.calls(on).length).toBeGreaterThan(0);
	expect(world.calls(on).length).toBeLessThanOrEqual(2 * atOnce);
	expect(notBefore).toBe(world.clock.time + 15 * MINUTE);
	world.expectAnsweredOnce(await world.finish(jobId), prompts);
});
