const { LlmBatchWaiter } = require('../../../nodes/LlmBatch/LlmBatchWaiter.node');
const { parseRowOptions } = require('../../../nodes/LlmBatch/items/row-shape');
const { openStore } = require('../../../nodes/LlmBatch/runtime/store');
const { LlmBatchStoreError, systemClock } = require('../../../src/batch');
const { answerFor } = require('../../fake-vendor');
const { billed, code, current, execute, operate, rowsOf, run, submit } = require('./harness');
const { nodeTypes } = require('./harness');

const rows = rowsOf('one', 'two');
const WAITER = 'n8n-nodes-llm-batch.llmBatchWaiter';
nodeTypes[WAITER] = new LlmBatchWaiter();

afterEach(() => jest.restoreAllMocks());

async function nodeStore() {
	let store;
	await execute([
		code('Open', async (_, node) => ((store = await openStore(node, 'embedded')), [[]])),
	]);
	return store;
}

/** Makes the store's next queries fail. */
async function breakStore(times) {
	const executor = (await nodeStore()).db.getExecutor();
	const query = jest.spyOn(executor, 'executeQuery');
	const fault = new LlmBatchStoreError('The store is down', 'Wait.');
	for (let time = 0; time < times; time++) query.mockRejectedValueOnce(fault);
	return query;
}

describe('Submit', () => {
	async function detachedFlags() {
		const jobs = (await nodeStore()).db.selectFrom('jobs').select('detached');
		const found = await jobs.where('workflow_id', '=', `workflow-${current.testCount}`).execute();
		return found.map(({ detached }) => detached);
	}

	test('that fails leaves no job for a trigger to buy', async () => {
		current.vendor.fault({ on: 'create', status: 402 });
		expect((await operate('submit', rows)).status).toBe('error');
		expect(await detachedFlags()).toEqual([0]);
	});

	test('that is stopped leaves no job for a trigger to buy', async () => {
		const stop = new AbortController();
		current.vendor.fault({ on: 'upload', hang: true }).hit.then(() => stop.abort());
		await operate('submit', rows, {}, { signal: stop.signal });
		expect(await detachedFlags()).toEqual([0]);
	});

	test('that succeeds on Retry On Fail hands the same job over', async () => {
		current.vendor.fault({ on: 'create', status: 402 });
		await submit(rows, {}, { node: { retryOnFail: true, maxTries: 2, waitBetweenTries: 1 } });
		expect(await detachedFlags()).toEqual([1]);
	});
});

describe('Wait', () => {
	test("rides out a vendor's fault in its first check, unless that is its only one", async () => {
		const [jobId] = (await submit(rows)).batchIds;
		const busy = () => current.vendor.fault({ on: 'get', status: 503, retryAfter: 0, times: 6 });
		busy();
		const { json } = await operate('wait', [{ jobId, ticket: 7 }]);
		expect(json).toMatchObject([{ jobId, ticket: 7, terminalReason: 'succeeded' }]);
		busy();
		expect((await operate('wait', [{ jobId }], { waitUntil: 'now' })).status).toBe('error');
	});

	test("rides out a store's fault in its first check", async () => {
		const job = await submit(rows);
		await breakStore(1);
		expect((await operate('wait', [job])).json).toMatchObject([{ terminalReason: 'succeeded' }]);
	});
});

describe('the Collect step', () => {
	const failure = { message: 'It timed out' };
	const stack = [{ data: { main: [[{ json: { secret: 'kept' } }]] } }];
	const parked = { waitTill: new Date(), executionData: { nodeExecutionStack: stack } };

	function collect(progress, { onError = 'continue', caller, parent = parked } = {}) {
		const delivery = { kind: 'rows', options: parseRowOptions({}), output: { kind: 'text' } };
		const ticket = JSON.stringify({ parentExecutionId: 'parent', jobIds: [], onError, delivery });
		const own = { parentExecution: caller && { executionId: caller } };
		return execute(
			[{ name: 'Collect', type: WAITER, parameters: { step: 'Collect', ticket } }],
			[{ state: { jobs: [] }, ...progress }],
			{ getRunExecutionData: async (id) => (id === 'parent' ? parent : own) },
		);
	}

	test("fails its own caller's rows one by one", async () => {
		const { outputs } = await collect({ failure }, { caller: 'parent' });
		expect(outputs.Collect[0]).toMatchObject([{ json: { secret: 'kept' } }]);
	});

	test.each([
		['it has no caller', {}],
		['its ticket names another execution', { caller: 'other' }],
		['its caller never parked', { caller: 'parent', parent: { ...parked, waitTill: undefined } }],
	])('gives the error and no rows when %s', async (_, options) => {
		const { error, outputs } = await collect({ failure }, options);
		expect(error.message).toContain('It timed out');
		expect(JSON.stringify(outputs)).not.toContain('secret');
	});

	test("retries a store's fault for half a minute", async () => {
		const { json: jobs } = await operate('wait', [await submit(rows)]);
		const sleep = jest.spyOn(systemClock, 'sleep').mockResolvedValue();
		await breakStore(5);
		const { outputs } = await collect({ state: { jobs } }, { onError: 'stop' });
		expect(outputs.Collect[0].map(({ json }) => json.output)).toEqual(
			['one', 'two'].map(answerFor),
		);
		expect(sleep.mock.calls.reduce((total, [ms]) => total + ms, 0)).toBe(30_000);
	});
});

test('a retried execution reuses answers that were delivered', async () => {
	const { data } = await run({}, rows);
	const { json } = await run({}, rows, { getRunExecutionData: async () => data, mode: 'retry' });
	expect(json.map(({ llmBatch }) => llmBatch.reused)).toEqual([true, true]);
	expect(billed()).toEqual({ one: 1, two: 1 });
});

test("'Test Rows' does not wait for an earlier run's batch", async () => {
	current.vendor.hold = true;
	await submit(rows, {}, { node: { name: 'Batch' } });
	const { json } = await run({ options: { testRows: 1 } }, rows, { mode: 'manual' });
	expect(json).toMatchObject([{ output: answerFor('one'), llmBatch: { batchId: null } }]);
	expect(current.vendor.batches).toMatchObject([{ status: 'in_progress' }]);
});
