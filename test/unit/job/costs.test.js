const { HOUR, estimateJob } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');

const prompts = numbered(10);

describe('costs', () => {
	// With these, a batched row costs $1 for its input and $1 for its output.
	const usage = { input: 1000, output: 100 };
	const prices = { inputPricePerMillion: 2000, outputPricePerMillion: 20_000 };

	test('are per row and per job, with what the batch saved', async () => {
		const world = await createWorld({ answer: () => ({ usage }) });
		const { job, rows } = await world.run(prompts);
		// Half of $0.15 and $0.60 a million tokens.
		expect(rows[0].metadata.costUsd).toBe(0.000105);
		expect(job).toMatchObject({
			costUsd: 0.00105,
			savedUsd: 0.00105,
			usage: { inputTokens: 10_000, outputTokens: 1000 },
		});
	});

	test('are null, never 0, at an unknown price', async () => {
		const world = await createWorld({ provider: 'custom', durationMs: HOUR });
		const jobId = await world.plan(prompts);
		expect((await world.check(jobId)).job.costUsd).toBeNull();
		const { job, rows } = await world.finish(jobId);
		expect([job.costUsd, job.savedUsd, rows[0].metadata.costUsd]).toEqual([null, null, null]);
	});

	test.each([
		['an estimate over it', 'openai', prompts, /estimated cost/],
		['an unknown price', 'custom', prompts, /price of team-model is unknown/],
		['unpriced tools', 'openai', [{ prompt: 'one', params: { tools: [] } }], /tools/],
	])('a budget refuses %s, and leaves nothing behind', async (_, provider, requests, message) => {
		const world = await createWorld({ provider });
		await expect(world.plan(requests, { maxCostUsd: 0.0001 })).rejects.toThrow(message);
		expect(world.database.run('select 1 from jobs union select 1 from chunks').rows).toEqual([]);
	});

	test.each([
		['waves', {}, { queueLimitRequests: 10 }],
		['ordinary calls', { deadlineMinutes: 0 }, {}],
	])(
		'a budget stops %s that cost more than expected, and the next run buys the rest',
		async (_, options, settings) => {
			const answer = () => ({ usage: { input: 10, output: 5000 } });
			const world = await createWorld({
				provider: 'anthropic',
				durationMs: HOUR,
				answer,
				...settings,
			});
			const many = numbered(100);
			const { job, rows } = await world.run(many, { ...options, ...prices, maxCostUsd: 1000 });
			expect(job).toMatchObject({
				terminalReason: 'partial',
				notice: expect.stringMatching(/Max Cost/),
			});
			expect(job.counts.success).toBeLessThan(25);
			expect(rows.at(-1).metadata).toMatchObject({ status: 'cancelled', costUsd: 0 });
			world.expectAnsweredOnce(await world.run(many, options), many);
		},
	);

	test('an estimate counts what would be sent, reused and skipped, and sends nothing', async () => {
		const world = await createWorld({ adapterLimits: { maxRequests: 4 } });
		await world.run(numbered(3));
		const callCount = world.vendor.calls.length;
		const estimate = await estimateJob(world.context, world.input([...prompts, '']));
		expect(estimate).toMatchObject({
			requestCount: 11,
			sendCount: 7,
			reusedCount: 3,
			skippedCount: 1,
			batchCount: 2,
		});
		expect(estimate.firstRequests[0]).toEqual({ model: world.model, prompt: 'Row 0.' });
		expect(world.vendor.calls).toHaveLength(callCount);
		const { costUsd } = (await world.run(prompts)).job;
		expect(costUsd).toBeGreaterThan(estimate.costRangeUsd.low / 2);
		expect(costUsd).toBeLessThan(estimate.costRangeUsd.high);
	});
});
