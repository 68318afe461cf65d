const { current, execute, operate, rowsOf, run, step, submit } = require('./harness');

const rows = rowsOf('one', 'two', 'three');
const cancels = () => current.vendor.calls.filter(({ kind }) => kind === 'cancel');

beforeEach(() => void (current.vendor.hold = true));

describe('of rows that were submitted more than once', () => {
	const submitAgain = () => submit(rows, {}, { mode: 'manual' });

	test.each([0, 1])(
		'job %d says that the batch goes on, for which job, and no cost',
		async (place) => {
			const jobs = [await submitAgain(), await submitAgain()];
			const other = jobs[1 - place];
			for (let time = 0; time < 2; time++) {
				const { json, messages } = await operate('cancel', [jobs[place]]);
				const notice = expect.stringMatching(`go on at the provider.*also cancel ${other.jobId}`);
				expect(json).toMatchObject([{ notice, costUsd: null }]);
				expect(messages).toEqual([notice]);
			}
			expect(cancels()).toEqual([]);
		},
	);

	test('all at once cancels the batch, and none says otherwise', async () => {
		const { json, messages } = await operate('cancel', [await submitAgain(), await submitAgain()]);
		expect(json.map(({ notice }) => notice)).toEqual(Array(2).fill('The job was cancelled'));
		expect([messages, current.vendor.batches[0].status]).toEqual([[], 'cancelled']);
	});

	test('all but one at once names the one that is left', async () => {
		const [left, ...others] = [await submitAgain(), await submitAgain(), await submitAgain()];
		const { json } = await operate('cancel', others);
		const notice = expect.stringMatching(`also cancel ${left.jobId}$`);
		expect(json).toMatchObject([{ notice }, { notice }]);
	});
});

describe('where a cancel loses finished answers', () => {
	const provider = 'gemini';
	const request = { provider, model: 'gemini-2.5-flash' };

	describe.each([
		['its job', ({ jobId }) => ({ jobId })],
		["the vendor's ID", ({ batchIds }) => ({ jobId: batchIds[0] })],
	])('by %s', (_, toItem) => {
		test('it is refused until confirmed, and the cost is then unknown', async () => {
			const job = await submit(rows, request);
			current.vendor.progress(job.batchIds[0], 2);
			const { error } = await operate('cancel', [toItem(job)], { provider });
			expect(error.message).toMatch(/was not cancelled.*\(2 so far\)/);
			expect(error.description).toContain("'Discard Finished Answers'");
			const checked = await operate('wait', [job], { provider, waitUntil: 'now' });
			expect([checked.json[0].notice, cancels()]).toEqual([null, []]);

			const { json } = await operate('cancel', [toItem(job)], { provider, discardFinished: true });
			expect(json).toMatchObject([{ terminalReason: 'cancelled', costUsd: null }]);
		});

		test('it needs no confirmation while nothing has finished', async () => {
			const { json } = await operate('cancel', [toItem(await submit(rows, request))], { provider });
			expect(json).toMatchObject([{ terminalReason: 'cancelled' }]);
		});
	});

	test("'Cancel on Timeout' leaves the batch running, and says so", async () => {
		const job = await submit(rows, request);
		current.vendor.progress(job.batchIds[0], 2);
		const options = { timeoutHours: 0, cancelOnTimeout: true };
		const { error } = await operate('wait', [job], { provider, options });
		expect(error.description).toContain('was not cancelled');
		current.vendor.release();
		const { outputs } = await execute([step('getResults', { provider })], [job]);
		expect(outputs.getResults[0].map(({ json }) => json.llmBatch.status)).toEqual(
			Array(3).fill('success'),
		);
	});

	test('a batch that was left to a job that has since died is not cancelled by a later look', async () => {
		const job = await submit(rows, request);
		const stop = new AbortController();
		const state = { data: { resultData: {}, waitTill: new Date() } };
		const looking = { getRunExecutionData: async () => state.data };
		const polled = current.vendor.fault({ on: 'get', until: true }).hit;
		const node = { name: 'submit' };
		const waiting = run(request, rows, { node, signal: stop.signal });
		await polled;
		expect((await operate('cancel', [job], { provider }, looking)).json[0].status).toBe('ended');
		stop.abort();
		await waiting;
		state.data = { resultData: { error: {} } };
		current.vendor.progress(job.batchIds[0], 2);
		await operate('list', [{}], { provider }, looking);
		expect(cancels()).toEqual([]);
	});
});
