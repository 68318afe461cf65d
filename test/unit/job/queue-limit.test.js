const { HOUR, MINUTE } = require('../../../src/batch');
const { START, createWorld, numbered } = require('../../support/job-world');

describe.each(['openai', 'gemini', 'anthropic'])('waves on %s', (provider) => {
	const QUEUE_ROWS = 20;
	const ROUND = 30 * MINUTE;
	const SLOW_POLLS = { pollSeconds: 600 };
	const rows = (count) => numbered(count).map((prompt) => prompt.padEnd(400, ' word'));
	const createQueue = () =>
		createWorld({
			provider,
			durationMs: ROUND,
			queueLimitTokens: QUEUE_ROWS * 104,
			queueLimitRequests: QUEUE_ROWS,
		});
	const refusalsIn = (world) =>
		world.calls('create').length -
		world.vendor.batches.filter(({ status }) => status !== 'failed').length;

	test('a job 50 times the queue finishes unattended, with few refusals and a mostly full queue', async () => {
		const world = await createQueue();
		const many = rows(50 * QUEUE_ROWS);
		const result = await world.finish(await world.plan(many, { maxAttempts: 1 }), SLOW_POLLS);
		world.expectAnsweredOnce(result, many);
		expect(refusalsIn(world)).toBeLessThan(25);
		expect((50 * ROUND) / (world.clock.time - START)).toBeGreaterThan(0.6);
		expect(world.uploads()).toEqual([]);
	});

	test("a job regains its pace after someone else's batch blocked the queue for hours", async () => {
		const world = await createQueue();
		const foreign = { vendor: provider, model: world.model, prompts: rows(QUEUE_ROWS), hold: true };
		const blocker = world.vendor.addForeignBatch(foreign);
		const many = rows(6 * QUEUE_ROWS);
		const jobId = await world.plan(many, { maxAttempts: 1 });
		expect((await world.wait(jobId, 3 * HOUR)).notice).toMatch(/queue is full/);
		expect(refusalsIn(world)).toBeLessThan(50);
		world.vendor.finish(blocker.id);
		const freedAt = world.clock.time;
		world.expectAnsweredOnce(await world.finish(jobId, SLOW_POLLS), many);
		expect((6 * ROUND) / (world.clock.time - freedAt)).toBeGreaterThan(0.55);
		expect(world.uploads()).toEqual([]);
	});
});
