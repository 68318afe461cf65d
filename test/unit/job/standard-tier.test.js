const { HOUR, cancelJob, openJob } = require('../../../src/batch');
const { answerFor } = require('../../fake-vendor');
const { createWorld, numbered } = require('../../support/job-world');

describe("beside an earlier run's batch", () => {
	const now = { deadlineMinutes: 0 };

	test('a test run reuses answers, and buys the rows in flight without touching the batch', async () => {
		const world = await createWorld();
		await world.run(['Answered.']);
		world.vendor.hold = true;
		await world.submit(numbered(5));
		const { rows } = await world.run(['Answered.', 'Row 0.'], now, { testRows: 2, rerun: true });
		expect(rows).toMatchObject([
			{ output: answerFor('Answered.'), metadata: { reused: true } },
			{ output: answerFor('Row 0.'), metadata: { reused: false, batchId: null } },
		]);
		expect(world.calls('cancel')).toEqual([]);
	});

	test('a job with a deadline of 0 never cancels it, even when that job is cancelled', async () => {
		const world = await createWorld({ hold: true });
		await world.submit(numbered(5), {}, { executionId: 'crashed' });
		world.executions.crashed = 'failed';
		const jobId = await world.plan(['Row 0.'], now);
		expect((await world.wait(jobId, HOUR)).counts.pending).toBe(1);
		expect((await cancelJob(world.context, jobId)).status).toBe('ended');
		expect(world.calls('cancel')).toEqual([]);
	});
});

describe('the standard tier', () => {
	test('sends ordinary calls, and ignores a deadline that the vendor could not meet', async () => {
		const world = await createWorld({ provider: 'gemini' });
		const result = await world.run(numbered(3), { tier: 'standard', deadlineMinutes: 30 });
		world.expectAnsweredOnce(result, numbered(3));
		expect(world.vendor.billedOrdinary.size).toBe(3);
	});

	test('is that of a job stored with a deadline of 0 and no tier', async () => {
		const world = await createWorld();
		const jobId = await world.plan(numbered(3));
		world.database.run(
			`update jobs set settings = json_set(json_remove(settings, '$.tier'), '$.deadlineMinutes', 0)`,
		);
		expect((await openJob(world.context, jobId)).settings.tier).toBe('standard');
		await world.finish(jobId);
		expect(world.vendor.billedOrdinary.size).toBe(3);
	});
});
