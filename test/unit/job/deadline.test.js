const { HOUR, MINUTE } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');

const prompts = numbered(10);
const billedOrdinary = ({ vendor }) => [...vendor.billedOrdinary.keys()].sort();

describe('a deadline', () => {
	test.each(['openai', 'anthropic', 'mistral'])(
		'%s: with half finished buys exactly the other half',
		async (provider) => {
			const world = await createWorld({ provider, durationMs: HOUR });
			world.expectAnsweredOnce(
				await world.run(prompts, { deadlineMinutes: 30, maxAttempts: 1 }),
				prompts,
			);
			expect(billedOrdinary(world)).toEqual(prompts.slice(5));
		},
	);

	test('waits for a slow cancel, during which more rows finish', async () => {
		const world = await createWorld({ durationMs: HOUR, cancelMs: 25 * MINUTE, cancelRows: 4 });
		const jobId = await world.plan(prompts, { deadlineMinutes: 12 });
		await world.wait(jobId, 36 * MINUTE);
		expect(billedOrdinary(world)).toEqual([]);
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
		expect(billedOrdinary(world)).toEqual(prompts.slice(6));
	});

	test('is refused where cancelling loses results', async () => {
		const world = await createWorld({ provider: 'gemini' });
		await expect(world.plan(prompts, { deadlineMinutes: 5 })).rejects.toThrow(/loses the answers/);
	});

	test('of 0 does not cancel a shared batch whose results that would lose', async () => {
		const world = await createWorld({ provider: 'gemini', durationMs: HOUR });
		await world.submit(prompts, {}, { executionId: 'crashed' });
		world.executions.crashed = 'failed';
		world.pass(30 * MINUTE);
		world.expectAnsweredOnce(await world.run(prompts, { deadlineMinutes: 0 }), prompts);
	});

	test('of 0 serves an endpoint without batches, and rate limits are no attempts', async () => {
		const world = await createWorld({ ordinaryOnly: true });
		world.vendor.fault({ on: 'ordinary', status: 429, retryAfter: 20, times: 30 });
		world.expectAnsweredOnce(
			await world.run(prompts, { deadlineMinutes: 0, maxAttempts: 1 }),
			prompts,
		);
	});

	test.each([
		[true, 0],
		['unreachable', 0],
		['drop', 8],
	])('in an outage (%s) of hours loses at most %d ordinary calls', async (outage, inFlight) => {
		const world = await createWorld({ outage });
		const jobId = await world.plan(numbered(40), { deadlineMinutes: 0, maxAttempts: 1 });
		await world.wait(jobId, 3 * HOUR);
		world.vendor.outage = false;
		expect((await world.finish(jobId)).job.counts.success).toBeGreaterThanOrEqual(40 - inFlight);
	});
});
