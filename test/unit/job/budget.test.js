const { setTimeout } = require('node:timers/promises');
const { advance, createJob, estimateJob, HOUR, MINUTE } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');
const { describeSharedBudget } = require('../../support/stored-job-scenarios');

/** As gpt-4o-mini costs, by the vendor's own count of tokens and not the engine's. */
const PRICES = { inputPricePerMillion: 0.15, outputPricePerMillion: 0.6 };

async function worldWith(usageOf, settings) {
	const bill = { usd: 0 };
	const answer = ({ prompt, ordinary, maxTokens }) => {
		const { input = 10, output } = usageOf(Number(/\d+/.exec(prompt)));
		const billed = Math.min(output, maxTokens ?? 16_384);
		bill.usd += ((input * 0.15 + billed * 0.6) / 1e6) * (ordinary ? 1 : 0.5);
		return { usage: { input, output: billed }, ...(billed < output && { cutOff: 'So far' }) };
	};
	return Object.assign(await createWorld({ answer, durationMs: MINUTE, ...settings }), { bill });
}

const requests = (count, fields) => numbered(count).map((prompt) => ({ prompt, ...fields }));
const PDF = { attachments: [{ kind: 'pdf', url: 'https://files.example/a.pdf' }] };

describe('the bill ends within 5% of Max Cost', () => {
	const lengths = {
		'all long': () => 2000,
		'short at first': (row) => (row < 500 ? 10 : 2000),
		'long at the end': (row) => (row < 900 ? 10 : 16_000),
		'every tenth long': (row) => (row % 10 === 9 ? 16_000 : 10),
	};
	const cases = Object.keys(lengths).flatMap((name) => [
		[name, 16_000],
		[name, undefined],
	]);
	test.each(cases)('with answers that are %s, and Max Tokens %s', async (name, maxTokens) => {
		const world = await worldWith((row) => ({ output: lengths[name](row) }));
		const { job } = await world.run(requests(1000, { maxTokens }), { ...PRICES, maxCostUsd: 0.2 });
		expect(world.bill.usd).toBeLessThan(0.21);
		expect(world.bill.usd).toBeGreaterThan(0.19);
		expect(job.failure).toMatch(/rows got no answer.*could pass the 'Max Cost \(USD\)' of \$0.2/);
		expect(job.costUsd).toBeCloseTo(world.bill.usd, 6);
	});

	test.each([{}, { deadlineMinutes: 0 }])(
		'with large files behind URLs, and %j',
		async (options) => {
			const world = await worldWith(() => ({ input: 60_000, output: 50 }));
			await world.run(requests(200, PDF), { ...PRICES, ...options, maxCostUsd: 0.4 });
			expect(world.bill.usd).toBeLessThan(0.42);
			expect(world.bill.usd).toBeGreaterThan(0.38);
		},
	);

	describe('when a fault holds back just the long rows', () => {
		const isLong = (row) => row >= 600;
		const usageOf = (row) => ({ output: isLong(row) ? 2000 : 10 });
		const options = { ...PRICES, maxCostUsd: 0.1 };
		const rows = requests(1000, { maxTokens: 2000 });

		test('a rate limit on the second batch of a wave', async () => {
			const world = await worldWith(usageOf, { adapterLimits: { maxRequests: 90 } });
			world.vendor.fault({ on: 'create', skip: 1, status: 429, code: 'rate_limit_exceeded' });
			await world.run(rows, options);
			expect(world.bill.usd).toBeLessThan(0.105);
		});

		test('a batch that expires halfway', async () => {
			const world = await worldWith(usageOf, { hold: true });
			const jobId = await world.submit(rows, options);
			const [{ id, requestCount }] = world.vendor.batches;
			world.vendor.finish(id, { status: 'expired', done: Math.ceil(0.55 * requestCount) });
			world.vendor.release();
			await world.finish(jobId);
			expect(world.bill.usd).toBeLessThan(0.105);
		});

		test('a failure at their first attempt', async () => {
			const world = await worldWith(usageOf);
			const { answer } = world.vendor;
			world.vendor.answer = (request) =>
				request.attempt === 1 && isLong(Number(/\d+/.exec(request.prompt)))
					? { error: { status: 500 } }
					: answer(request);
			await world.run(rows, options);
			expect(world.bill.usd).toBeLessThan(0.105);
		});
	});

	test('when one answer alone could cost more', async () => {
		const world = await worldWith(() => ({ output: 16_000 }));
		const { job, rows } = await world.run(numbered(1), { ...PRICES, maxCostUsd: 0.001 });
		expect(world.bill.usd).toBeLessThanOrEqual(0.001);
		expect(job.failure).toMatch(/Max Cost/);
		expect(rows[0].metadata.error).toMatch(/cut off at the length that 'Max Cost/);
		const again = await world.run(numbered(1), { ...PRICES, maxCostUsd: 1 });
		expect(again.job.counts.success).toBe(1);
	});

	test('when several processes advance one job past its deadline', async () => {
		const world = await worldWith(() => ({ output: 2000 }));
		const jobId = await world.plan(requests(600, { maxTokens: 2000 }), {
			...PRICES,
			maxCostUsd: 0.3,
			deadlineMinutes: 1,
		});
		world.pass(HOUR);
		// The second process comes while the first has rows in hand and has paid for none of them.
		const { promise: until, resolve: release } = Promise.withResolvers();
		const { hit } = world.vendor.fault({ on: 'ordinary', times: 8, until });
		const first = world.check(jobId);
		await hit;
		const second = advance(await world.connect(), jobId, { maySpend: true });
		await Promise.race([second, setTimeout(200)]);
		release();
		await Promise.all([first, second]);
		await world.finish(jobId);
		expect(world.bill.usd).toBeLessThanOrEqual(0.3);
		expect(world.bill.usd).toBeGreaterThan(0.28);
	});

	test('when the vendor reports no line for what it billed', async () => {
		const world = await createWorld({ answer: () => ({ lost: true }) });
		const options = { ...PRICES, maxCostUsd: 0.1, retryInvalid: true };
		const { job } = await world.run(requests(1000, { maxTokens: 2000 }), options);
		const calls = [...world.vendor.billed.values()].reduce((total, times) => total + times);
		expect(calls * 2000 * 0.3e-6).toBeLessThan(0.105);
		expect(job.costUsd).toBeNull();
	});
});

test.each([
	[1000, 100, 1],
	[1000, 10, 2],
	[100, 0.5, 1],
	[100, 0.1, 3],
	[5000, 1, 2],
])(
	'%d short rows under a budget of $%d take %d batches at most',
	async (count, maxCostUsd, most) => {
		const world = await worldWith(() => ({ output: 20 }));
		const { job } = await world.run(numbered(count), { ...PRICES, maxCostUsd });
		expect(job.counts.success).toBe(count);
		expect(world.vendor.batches.length).toBeLessThanOrEqual(most);
	},
);

test('a budget with room for twenty of the longest answers cuts none short', async () => {
	const world = await worldWith((row) => ({ output: row % 100 === 7 ? 16_000 : 10 }));
	const { job } = await world.run(numbered(500), { ...PRICES, maxCostUsd: 0.1 });
	expect(job.counts.success).toBe(500);
});

test('a roomy budget sends no cap, and a job that waits for its first wave says so', async () => {
	const world = await createWorld({ hold: true });
	const { job } = await world.check(await world.plan(numbered(1000), { maxCostUsd: 1 }));
	expect(job.notice).toMatch(/To keep within 'Max Cost/);
	await world.check(job.jobId);
	expect(world.vendor.batches).toHaveLength(1);
	expect(world.vendor.batches[0].requests[0].maxTokens ?? null).toBeNull();
});

test('a later round is refused with what the earlier ones paid, and another execution is not', async () => {
	const world = await worldWith(() => ({ output: 250 }));
	const round = (from, executionId) =>
		world.run(
			numbered(10, from).map((prompt) => ({ prompt, maxTokens: 250 })),
			{ ...PRICES, maxCostUsd: 0.001 },
			{ executionId },
		);
	await round(0, 'first');
	await expect(round(10, 'first')).rejects.toThrow(/\$0.000757 of this execution's earlier rounds/);
	expect((await round(10, 'second')).job.counts.success).toBe(10);
});

test('a refusal shows enough digits to tell the estimate from the budget', async () => {
	const world = await createWorld();
	const input = (maxCostUsd) =>
		world.input(numbered(1), {
			inputPricePerMillion: 0,
			outputPricePerMillion: 10_090,
			maxCostUsd,
		});
	await expect(createJob(world.context, input(1.26))).rejects.toThrow(
		"$1.261 is over the 'Max Cost (USD)' of $1.26",
	);
	expect((await estimateJob(world.context, input(1.26))).refusal).toMatch(/\$1.261 is over/);
	expect((await estimateJob(world.context, input(2))).refusal).toBeNull();
});

describe('an estimate', () => {
	test('counts the schema', async () => {
		const world = await createWorld();
		const properties = { label: { type: 'string', description: 'word '.repeat(1600) } };
		const options = { output: { kind: 'json', schema: { type: 'object', properties } } };
		const { inputTokens } = await estimateJob(world.context, world.input(numbered(10), options));
		const { job } = await world.run(numbered(10), options);
		expect(inputTokens).toBeGreaterThan(20_000);
		expect(inputTokens / job.usage.inputTokens).toBeCloseTo(1, 1);
	});

	test.each([
		[{}, {}, []],
		[{ params: { tools: [{ type: 'web_search' }] } }, {}, [/web search/]],
		[PDF, { deadlineMinutes: 30 }, [/Attachment URLs/, /Deadline/]],
	])('of %j with %j names what it leaves out', async (fields, options, names) => {
		const world = await createWorld();
		const { notCounted } = await estimateJob(
			world.context,
			world.input(requests(1, fields), options),
		);
		expect(notCounted).toEqual(names.map((name) => expect.stringMatching(name)));
	});
});

test('files far under their budget go in a few batches, though one could cost all of it', async () => {
	const world = await createWorld({ answer: () => ({ usage: { input: 2000, output: 50 } }) });
	const { job } = await world.run(requests(50, { ...PDF, maxTokens: 200 }), {
		model: 'gpt-4.1',
		maxCostUsd: 1,
		preflight: true,
	});
	expect(job.counts.success).toBe(50);
	expect(world.vendor.batches.length).toBeLessThanOrEqual(4);
	expect(world.vendor.billedOrdinary.size).toBe(0);
});

test('a file that alone costs more than the budget is told of', async () => {
	const world = await worldWith(() => ({ input: 120_000, output: 50 }));
	const { job } = await world.run(requests(1, PDF), { ...PRICES, maxCostUsd: 0.002 });
	expect(job.notice).toMatch(/^The job cost \$0.009\d*, over its 'Max Cost/);
});

test.each([false, true])(
	"answers that the budget's own cap cut off get more room (pre-flight: %s)",
	async (preflight) => {
		const world = await createWorld({
			answer: ({ prompt }) => ({ usage: { input: 10, output: /0\./.test(prompt) ? 20_000 : 100 } }),
		});
		const { job } = await world.run(numbered(30), { model: 'gpt-5', maxCostUsd: 1.5, preflight });
		expect(job).toMatchObject({ failure: null, counts: { success: 30 } });
	},
);

test('a round that waits for room collects the round that holds it', async () => {
	const world = await worldWith(() => ({ output: 20 }));
	const submit = (from) =>
		world.submit(
			numbered(150, from),
			{ ...PRICES, maxCostUsd: 0.5 },
			{ executionId: 'one', detached: true },
		);
	await submit(0);
	expect((await world.finish(await submit(150))).job.counts.success).toBe(150);
});

test('a wave that fails for a cause common to the job is the last', async () => {
	const world = await createWorld();
	const { job } = await world.run(requests(100, { maxTokens: 2000 }), {
		...PRICES,
		model: 'misspelt',
		maxCostUsd: 0.01,
	});
	expect(job.failure).toMatch(/^No row was answered.*misspelt/);
	expect(world.vendor.batches).toHaveLength(1);
});

test('an answer that never stops does not keep the other rows from theirs', async () => {
	const answer = ({ prompt }) => ({ usage: { input: 10, output: prompt === 'Row 0.' ? 1e6 : 50 } });
	const world = await createWorld({ provider: 'gemini', answer });
	const options = { inputPricePerMillion: 1, outputPricePerMillion: 4, maxCostUsd: 0.3 };
	const { job } = await world.run(numbered(100), options);
	expect(job.counts).toMatchObject({ success: 99, invalid_output: 1 });
});

test.each([true, false])(
	"a model that refuses the budget's cap is told of Max Tokens (pre-flight: %s)",
	async (preflight) => {
		const answer = ({ maxTokens }) => ({
			error: { status: 400, message: `max_tokens is too large: ${maxTokens}` },
		});
		const world = await createWorld({ provider: 'custom', answer });
		const options = {
			inputPricePerMillion: 1,
			outputPricePerMillion: 4,
			maxCostUsd: 0.3,
			preflight,
		};
		expect((await world.run(numbered(30), options)).job.failure).toMatch(/16384.*Set 'Max Tokens'/);
	},
);

describeSharedBudget(createWorld);
