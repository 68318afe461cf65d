const { HOUR, runBatch } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');

const prompts = numbered(10);

test('a batch that stays pending outlasts the wait, and can be collected later', async () => {
	const world = await createWorld({ hold: true });
	const jobId = await world.plan(prompts);
	expect(await world.wait(jobId, 30 * HOUR)).toMatchObject({
		terminalReason: null,
		counts: { pending: 10 },
	});
	world.vendor.release();
	world.expectAnsweredOnce(await world.finish(jobId), prompts);
});

test('a check of an unchanged job runs the same queries at any size, and reads no rows', async () => {
	async function queriesAt(size) {
		const world = await createWorld({ hold: true });
		const jobId = await world.submit(numbered(size));
		const queries = [];
		world.onQuery = (text) => queries.push(text);
		await world.check(jobId);
		return queries;
	}
	const queries = await queriesAt(3);
	expect(await queriesAt(2500)).toEqual(queries);
	expect(queries.join()).not.toMatch(/"(links|requests|chunks|answers)"/);
});

test('runBatch picks a timed-out run up, and buys afresh once it has delivered', async () => {
	const world = await createWorld({ durationMs: 2 * HOUR });
	const run = (options) => runBatch(world.context, prompts, { model: world.model, ...options });
	await expect(run({ timeoutHours: 1 })).rejects.toThrow(/did not end/);
	world.expectAnsweredOnce(await run(), prompts);
	expect((await run()).job.reusedCount).toBe(0);
});
