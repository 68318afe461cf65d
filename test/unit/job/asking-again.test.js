const { DAY, HOUR, MINUTE, recordDelivery } = require('../../../src/batch');
const { createWorld } = require('../../support/job-world');

const PLAIN = 'Tell a joke';
const WITH_URL = {
	prompt: PLAIN,
	attachments: [{ kind: 'image', url: 'https://files.example/a.png' }],
};
const timesBought = ({ vendor }) => vendor.billed.get(PLAIN);

describe('a later round of one execution', () => {
	const round = (number, origin) => ({
		executionId: `sub-${number}`,
		rootExecutionId: 'root',
		...origin,
	});

	test.each([
		['an answer', undefined, {}],
		['an answer in the editor', undefined, { rerun: true }],
		['an unusable answer', { cutOff: 'So' }, {}],
	])('asks afresh after %s', async (_, fate, origin) => {
		const world = await createWorld({ answer: () => fate });
		for (let number = 0; number < 3; number++) {
			const { jobId } = await world.run([PLAIN], {}, round(number, origin));
			await recordDelivery(world.context, jobId, `sub-${number}`);
		}
		expect(timesBought(world)).toBe(3);
	});

	test('asks afresh while the job of the round before is still running', async () => {
		const world = await createWorld({ hold: true });
		for (const number of [0, 1]) await world.submit([PLAIN], {}, round(number, { detached: true }));
		expect(world.vendor.batches).toHaveLength(2);
	});

	test.each([
		['never got the rows', undefined],
		['failed after it got them', 'failed'],
	])('pays nothing if the round before %s', async (_, state) => {
		const world = await createWorld();
		const { jobId } = await world.run([PLAIN], {}, round(0));
		if (state) await world.deliver(jobId, state);
		await world.run([PLAIN], {}, round(1));
		expect(timesBought(world)).toBe(1);
	});
});

test("an execution that a job's end started asks afresh", async () => {
	const world = await createWorld();
	await world.run([PLAIN], {}, { executionId: 'first', detached: true });
	await world.run([PLAIN], {}, { executionId: 'second', detached: true, followsOwnJob: true });
	expect(timesBought(world)).toBe(2);
});

test.each([
	['in the editor', PLAIN, 'succeeded', { rerun: true }, 7 * DAY],
	['for a URL in the editor', WITH_URL, 'succeeded', { rerun: true }, HOUR],
	['for a URL that no run received', WITH_URL, 'failed', {}, DAY],
])(
	'an answer %s serves for a time that reusing it does not renew',
	async (_, request, state, origin, life) => {
		const world = await createWorld();
		const runAfter = async (ms) => {
			world.pass(ms);
			await world.deliver((await world.run([request], {}, origin)).jobId, state);
			return timesBought(world);
		};
		expect([
			await runAfter(0),
			await runAfter(life - 10 * MINUTE),
			await runAfter(10 * MINUTE),
		]).toEqual([1, 1, 2]);
	},
);

test.each([false, true])(
	'a batch of three weeks ago does not serve (collected today: %s)',
	async (isCollected) => {
		const world = await createWorld({ durationMs: HOUR });
		const jobId = await world.submit([PLAIN], {}, { detached: true });
		world.pass(21 * DAY);
		if (isCollected) await world.finish(jobId);
		await world.run([PLAIN]);
		expect(timesBought(world)).toBe(2);
	},
);

test('a sub-execution that failed after it submitted pays nothing when it is tried again', async () => {
	const world = await createWorld();
	const origin = (executionId) => ({ executionId, rootExecutionId: 'root', detached: true });
	await world.run([PLAIN], {}, origin('first'));
	world.executions.first = 'failed';
	await world.run([PLAIN], {}, origin('second'));
	expect(timesBought(world)).toBe(1);
});

test('an execution that a failed job started reuses what that job answered', async () => {
	const noCredit = { error: { status: 429, code: 'insufficient_quota' } };
	const world = await createWorld({ answer: ({ prompt }) => prompt !== PLAIN && noCredit });
	await world.run([PLAIN, 'More'], {}, { executionId: 'first', detached: true });
	await world.run([PLAIN, 'More'], {}, { executionId: 'second', followsOwnJob: true });
	expect(timesBought(world)).toBe(1);
});

test.each([
	['paused', 2],
	['running', 1],
])('while the run that got an answer is %s, two runs pay %d times', async (state, times) => {
	const world = await createWorld();
	await world.deliver((await world.run([PLAIN])).jobId, state);
	await world.run([PLAIN]);
	expect(timesBought(world)).toBe(times);
});

test("a test's copy of a row in flight does not make the next run buy it again", async () => {
	const world = await createWorld({ hold: true });
	await world.submit([PLAIN]);
	await world.deliver(
		(await world.run([PLAIN], { tier: 'standard' }, { testRows: 1, rerun: true })).jobId,
	);
	await world.run([PLAIN], { tier: 'standard' }, { testRows: 1, rerun: true });
	await world.submit([PLAIN]);
	expect(world.vendor.batches).toHaveLength(1);
	expect(world.vendor.billedOrdinary.get(PLAIN)).toBe(1);
});
