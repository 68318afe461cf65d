const batch = require('../../../src/batch');
const { answerFor } = require('../../fake-vendor');
const { START, createWorld, numbered, readAll } = require('../../support/job-world');

const { HOUR, MINUTE, estimateJob, runBatch } = batch;
const prompts = numbered(10);
const billedOrdinary = ({ vendor }) => [...vendor.billedOrdinary.keys()].sort();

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

describe('the pre-flight check', () => {
	const on = { preflight: true };
	const enough = numbered(30);

	test.each([
		['openai', 10_000],
		['anthropic', 30],
		['gemini', 30],
		['mistral', 30],
	])(
		'%s: a misspelt model on %d rows creates no batch, also on the second run',
		async (provider, count) => {
			const world = await createWorld({ provider });
			for (let run = 0; run < 2; run++) {
				const { job } = await world.check(
					await world.plan(numbered(count), { ...on, model: 'misspelt' }),
				);
				expect(job).toMatchObject({
					terminalReason: 'failed',
					notice: expect.stringContaining('misspelt'),
				});
			}
			expect(world.vendor.calls.map(({ kind }) => kind)).toEqual(Array(6).fill('ordinary'));
		},
	);

	test.each([
		[19, []],
		[20, ['Row 0.']],
	])('on %d rows sends %j ahead and keeps the answer', async (count, ahead) => {
		const world = await createWorld();
		world.expectAnsweredOnce(await world.run(numbered(count), on), numbered(count));
		expect(billedOrdinary(world)).toEqual(ahead);
	});

	test.each(['azure', 'custom'])(
		'%s: does not block an endpoint that takes only batches',
		async (provider) => {
			const world = await createWorld({ provider, batchOnly: true });
			world.expectAnsweredOnce(await world.run(enough, on), enough);
		},
	);

	test('does not blame the settings for one bad row', async () => {
		const world = await createWorld({
			answer: ({ prompt }) => prompt === 'Row 0.' && { error: { status: 400 } },
		});
		expect((await world.run(enough, on)).job.counts).toMatchObject({ success: 29, error: 1 });
	});
});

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

describe('nothing is bought', () => {
	test('on a full disk', async () => {
		const world = await createWorld();
		const [{ page_count: pages }] = world.database.run('pragma page_count').rows;
		world.database.run(`pragma max_page_count = ${pages}`);
		await expect(world.run(numbered(500))).rejects.toMatchObject({
			message: expect.stringMatching(/full/),
			remedy: expect.stringMatching(/disk has room/),
		});
		expect(world.vendor.calls).toEqual([]);
	});

	test('while the intent cannot be written', async () => {
		const world = await createWorld();
		const jobId = await world.plan(prompts);
		world.onQuery = (text) => {
			if (text.startsWith('insert into "batches"')) throw new Error('database or disk is full');
		};
		expect((await world.check(jobId).catch((error) => error)).message).toMatch(/full/);
		expect([world.calls('create'), world.uploads()]).toEqual([[], []]);
		world.onQuery = undefined;
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test('by a check that may not spend, or by an execution stopped during its upload', async () => {
		const world = await createWorld();
		const jobId = await world.plan(prompts);
		await world.check(jobId, false);
		expect(world.vendor.calls).toEqual([]);
		await world.check(jobId, async () => world.calls('upload').length === 0);
		expect([world.calls('upload').length, world.calls('create'), world.uploads()]).toEqual([
			1,
			[],
			[],
		]);
	});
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

test.each(['openai', 'anthropic', 'gemini'])(
	"%s: a batch made elsewhere is collected by the vendor's id",
	async (provider) => {
		const world = await createWorld({ provider });
		const { id } = world.vendor.addForeignBatch({ vendor: provider, prompts: numbered(12) });
		expect(await world.wait(id)).toMatchObject({ terminalReason: 'succeeded', requestCount: 12 });
		const rows = await readAll(world.context, id, { offset: 1 });
		expect(rows.map(({ output }) => output)).toEqual(numbered(11, 1).map(answerFor));
		await expect(world.wait(`${id}0`)).rejects.toThrow(/neither a job ID nor a batch/);
	},
);

test('runBatch picks a timed-out run up, and buys afresh once it has delivered', async () => {
	const world = await createWorld({ durationMs: 2 * HOUR });
	const run = (options) => runBatch(world.context, prompts, { model: world.model, ...options });
	await expect(run({ timeoutHours: 1 })).rejects.toThrow(/did not end/);
	world.expectAnsweredOnce(await run(), prompts);
	expect((await run()).job.reusedCount).toBe(0);
});

test("a request's identity is the same in every release", async () => {
	const world = await createWorld();
	world.context.credentialKey = 'credential';
	const request = {
		prompt: 'Card not here yet',
		systemPrompt: 'Classify',
		maxTokens: 100,
		temperature: 0,
		params: { top_p: 1 },
		turns: [
			{ role: 'user', content: 'Hello' },
			{ role: 'assistant', content: 'greeting' },
		],
		attachments: [{ kind: 'image', mimeType: 'image/png', base64: 'AAAA' }],
	};
	const output = {
		kind: 'json',
		schema: { type: 'object', properties: { label: { type: 'string' } } },
	};
	await world.plan(['one', 'one']);
	await world.plan([request], { output });
	const keys = world.database
		.run('select key from requests order by id')
		.rows.map(({ key }) => key);
	const { credentialKey } = await world.connect({ baseUrl: 'https://api.openai.com/v1' });
	expect([credentialKey, ...keys]).toEqual([
		'y4-BLvuOoRXxHRLRoz7wuA',
		'w9ThIsTHz7Id8M7Wx_JN27',
		'w9ThIsTHz7Id8M7Wx_JN27.1',
		'8N6A_vyCA0rHQ-mwG9OmqN',
	]);
});
