const { DAY, HOUR, MINUTE, cancelJob, listenOnce, readResults } = require('../../../src/batch');
const { openJob } = require('../../../src/batch/job/state/job');
const { answerFor } = require('../../fake-vendor');
const { START, createWorld, numbered, statusesOf } = require('../../support/job-world');

test('a row whose upload is too large even alone fails, and the others are sent', async () => {
	const world = await createWorld({ adapterLimits: { maxRequests: 1 } });
	world.vendor.fault({ on: 'upload', status: 413, message: 'Too large' });
	const { rows } = await world.run(numbered(6));
	expect(statusesOf(rows).sort()).toEqual(['error', ...Array(5).fill('success')]);
	expect(rows.find(({ output }) => output === null).metadata.error).toContain('Too large');
	expect(world.vendor.billed.size).toBe(5);
});

describe("a vendor's own batch", () => {
	// The length is kept, since the adapter itself refuses a download that is too short.
	const overwrite = (line, character) => character.repeat(Buffer.byteLength(line));

	async function foreign(count) {
		const world = await createWorld();
		const prompts = numbered(count);
		const { id } = world.vendor.addForeignBatch({ vendor: 'openai', prompts });
		return { world, id, prompts };
	}

	test('is downloaded again after a download with broken lines', async () => {
		const { world, id, prompts } = await foreign(5);
		world.vendor.fault({
			on: 'download',
			mangle: (lines) => lines.map((line, at) => (at < 2 ? line : overwrite(line, 'x'))),
		});
		expect((await world.rows(id)).map(({ output }) => output)).toEqual(prompts.map(answerFor));
	});

	test('ends with a missing row for each line that stays broken or absent', async () => {
		const { world, id } = await foreign(5);
		const mangle = (lines) => lines.map((line, at) => (at < 2 ? overwrite(line, 'x '[at]) : line));
		world.vendor.fault({ on: 'download', times: 99, mangle });
		const rows = await world.rows(id);
		expect(statusesOf(rows)).toEqual(['success', 'success', 'success', 'missing', 'missing']);
		expect(rows[4].metadata).toMatchObject({ customId: null, index: null, batchId: id });
		expect(world.calls('download')).toHaveLength(2);
	});

	test('comes in slices', async () => {
		const { world, id } = await foreign(1200);
		const slices = await Array.fromAsync(readResults(world.context, id, { offset: 100 }));
		expect(slices.map(({ length }) => length)).toEqual([1000, 100]);
	});
});

test('the pre-flight check passes when only the last row is new and all before it are refused', async () => {
	const prompts = [...numbered(29), 'New.'];
	const refusal = { error: { status: 400, message: 'Not allowed' } };
	const world = await createWorld({
		answer: ({ prompt }) => (prompt === 'New.' ? undefined : refusal),
	});
	const { rows } = await world.run(prompts, { preflight: true });
	expect(rows.at(-1).output).toBe(answerFor('New.'));
});

describe("beside an earlier run's batch", () => {
	const now = { deadlineMinutes: 0 };

	test('a test run reuses answers, and buys the rows in flight without touching the batch', async () => {
		const world = await createWorld();
		await world.run(['Answered.']);
		world.vendor.hold = true;
		await world.submit(numbered(5));
		const { rows } = await world.run(['Answered.', 'Row 0.'], now, { isTest: true, rerun: true });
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

test('a listener tries a job with a lasting fault ever more rarely, and lets it expire', async () => {
	const world = await createWorld();
	world.vendor.fault({ on: 'create', status: 402, times: Infinity });
	const jobId = await world.plan(numbered(3), {}, { detached: true });
	const triedAt = [];
	const onFault = () => triedAt.push((world.clock.time - START) / MINUTE);
	const listener = { key: 'key', workflowId: 'workflow', announce: jest.fn(), onFault };
	const [busy, pauses] = [new Set(), new Map()];
	const listenFor = async (minutes) => {
		for (let minute = 0; minute < minutes; minute++, world.pass(MINUTE)) {
			await listenOnce(world.context, listener, busy, pauses);
		}
	};
	await listenFor(200);
	expect(triedAt).toEqual([0, 2, 6, 14, 30, 62, 122, 182]);
	expect((await openJob(world.context, jobId)).purge_at).toBe(START + 30 * DAY);

	world.vendor.clearFaults();
	await listenFor(60);
	expect(listener.announce).toHaveBeenCalledTimes(1);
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
