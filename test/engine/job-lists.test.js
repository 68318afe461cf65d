// List Jobs and the picker of 'Job ID'.
const { searchJobs } = require('../../nodes/LlmBatch/methods/list-search');
const { code, current, execute, operate, rowsOf, submit } = require('./harness');

const rows = rowsOf('one', 'two');

/** As n8n calls it: for a made-up node in no workflow, with the parameters that the browser sent. */
async function pick(filter) {
	const parameters = { provider: 'openai', pickerWorkflowId: `workflow-${current.testCount}` };
	let results;
	const search = async (_, { helpers, logger, additionalData }) => {
		const picker = {
			...{ helpers, logger },
			getNode: () => ({ credentials: { openAiApi: { id: 'openAiApi-1' } } }),
			getCredentials: (type) => additionalData.credentialsHelper.getDecrypted(0, 0, type),
			getCurrentNodeParameters: () => parameters,
			getCurrentNodeParameter: (name) => parameters[name],
		};
		({ results } = await searchJobs(picker, filter));
		return [[]];
	};
	expect((await execute([code('Pick', search)])).error).toBeUndefined();
	return results;
}

const list = async (options) => (await operate('list', [{}], { options })).json;

test('a job that has ended at the vendor is listed as ended', async () => {
	const { jobId } = await submit(rows);
	expect(await list({ jobStatus: 'ended' })).toMatchObject([{ jobId, notice: null }]);
});

test('the limit counts the jobs that are still in progress', async () => {
	current.vendor.hold = true;
	const [older, newer] = [await submit(rows), await submit(rowsOf('three'))];
	current.vendor.finish(newer.batchIds[0]);
	const listed = await list({ jobStatus: 'in_progress', limit: 1 });
	expect(listed).toMatchObject([{ jobId: older.jobId, notice: null }]);
});

test('the picker is up to date', async () => {
	await submit(rows);
	expect(await pick()).toMatchObject([
		{ name: expect.stringMatching(/succeeded: 2 of 2 rows answered$/) },
	]);
});

test.each([
	['asks for a pause', { status: 429, retryAfter: 900 }],
	['refuses the call', { status: 400, times: Infinity }],
])('when the vendor %s, each says as of when', async (_, fault) => {
	await submit(rows);
	current.vendor.fault({ on: 'get', ...fault });
	const asOf = expect.stringMatching(/As of \d{4}-\d\d-\d\d [\d:]{8} UTC/);
	const jobs = await list();
	expect(jobs).toMatchObject([{ status: 'in_progress', notice: asOf }]);
	expect(await pick()).toMatchObject([{ name: asOf }]);
	const soFar = await operate('getResults', jobs, { options: { rowsSoFar: true } });
	if (fault.retryAfter) expect(soFar.messages).toEqual([asOf]);
	else expect(soFar.status).toBe('error');
});

describe("given a workflow's ID, the picker", () => {
	const elsewhere = { workflowId: 'another' };

	test.each(['getResults', 'wait', 'cancel'])(
		'gives what %s opens only in that workflow',
		async (operation) => {
			const { jobId } = await submit(rows, { options: { channel: 'not searched for' } });
			const [{ value }] = await pick();
			const refused = await operate(operation, [{}], { jobId: value }, elsewhere);
			expect(refused.error.message).toContain('This workflow has no job');
			expect((await operate(operation, [{}], { jobId: value })).status).toBe('success');
			expect((await operate(operation, [{}], { jobId }, elsewhere)).status).toBe('success');
		},
	);

	test('does not tell by its search whether a guess at the rest of an ID is right', async () => {
		const { jobId } = await submit(rows);
		const [entry] = await pick();
		expect(JSON.stringify(entry)).not.toContain(jobId.slice(16, 22));
		expect(await pick(jobId.slice(0, 17))).toEqual([]);
		expect(await pick(jobId)).toEqual([entry]);
		expect(await pick(jobId.slice(0, 16).padEnd(36, '0'))).toEqual([entry]);
	});
});

test("given a channel's name, the picker gives what opens in any workflow", async () => {
	const channel = `picked ${current.testCount}`;
	await submit(rows, { options: { channel } }, { workflowId: 'another' });
	const [{ value }] = await pick(channel);
	expect((await operate('getResults', [{}], { jobId: value })).json).toHaveLength(2);
});
