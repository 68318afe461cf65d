const { HOUR, SECOND } = require('../../../src/batch');
const { START, TARGETS, createWorld, numbered } = require('../../support/job-world');

const LIMITED = { status: 429, code: 'rate_limit_exceeded', message: 'Rate limit reached' };

test.each(Object.keys(TARGETS))('%s: rate limits on create end in one batch', async (provider) => {
	const world = await createWorld({ provider, durationMs: 4 * HOUR });
	world.vendor.fault({ on: 'create', ...LIMITED, times: 4 });
	world.vendor.fault({ on: 'create', ...LIMITED, skip: 5 });
	const prompts = numbered(200);
	world.expectAnsweredOnce(await world.run(prompts), prompts);
	expect(world.vendor.batches).toHaveLength(1);
	expect(world.clock.time - START).toBeLessThan(4.5 * HOUR);
	expect(world.uploads()).toEqual([]);
});

test("Gemini's limit for a minute is waited out for as long as it asks", async () => {
	const world = await createWorld({ provider: 'gemini' });
	const error = {
		code: 429,
		message: 'You exceeded your current quota, please check your plan and billing details.',
		status: 'RESOURCE_EXHAUSTED',
		details: [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '48.5s' }],
	};
	world.vendor.fault({ on: 'create', status: 429, body: { error } });
	const prompts = numbered(200);
	world.expectAnsweredOnce(await world.run(prompts), prompts);
	expect(world.vendor.batches.map(({ createdAt }) => createdAt - START)).toEqual([48.5 * SECOND]);
});
