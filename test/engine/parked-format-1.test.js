const { LlmBatchWaiter } = require('../../nodes/LlmBatch/LlmBatchWaiter.node');
const { parseRowOptions } = require('../../nodes/LlmBatch/items/row-shape');
const { systemClock } = require('../../src/batch');
const { answerFor } = require('../fake-vendor');
const { breakStore, execute, nodeTypes, operate, rowsOf, submit } = require('./harness');

const rows = rowsOf('one', 'two');
const WAITER = 'n8n-nodes-llm-batch.llmBatchWaiter';
nodeTypes[WAITER] = new LlmBatchWaiter();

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
