// What counts over a whole execution: Test Rows and Max Cost, in loops and in sub-workflows.
const { createRunExecutionData } = require('n8n-workflow');
const { batchNode, billed, code, current, execute, flow, operate, run } = require('./harness');

const numbered = (count, from = 0) =>
	Array.from({ length: count }, (_, at) => ({ text: `Row ${from + at}` }));
const editor = { mode: 'manual' };

function inLoop(options, rounds, settings) {
	let round = 0;
	const loop = code('Loop', () => [round < rounds ? [{ json: { text: `Row ${round++}` } }] : []]);
	return execute([loop, batchNode({ options })], [{}], {
		branches: [['Batch', 0, 'Loop']],
		...settings,
	});
}

/** Runs the node as a sub-workflow of a sub-workflow of the execution `root`. */
function inSubWorkflow(options, rows, source) {
	const workflow = flow([batchNode({ options })]);
	const start = {
		node: workflow.nodes[0],
		data: { main: [rows.map((json) => ({ json }))] },
		source: null,
	};
	const caller = (executionId, source) => ({ executionId, executionContext: { source } });
	const callers = { middle: { resultData: {}, parentExecution: caller('root', source) } };
	return execute([], [], {
		workflow,
		mode: 'integrated',
		data: createRunExecutionData({
			executionData: { nodeExecutionStack: [start] },
			parentExecution: caller('middle', 'integrated'),
		}),
		getRunExecutionData: async (id) => callers[id],
	});
}

describe('Test Rows', () => {
	test('counts over the rounds of a loop', async () => {
		await inLoop({ testRows: 2 }, 25, editor);
		expect(billed()).toEqual({ 'Row 0': 1, 'Row 1': 1 });
	});

	test.each([
		['manual', 3],
		['webhook', 8],
	])('in the sub-workflows of a %s run lets %d rows through', async (source, count) => {
		for (let call = 0; call < 4; call++)
			await inSubWorkflow({ testRows: 3 }, numbered(2, 2 * call), source);
		expect(current.vendor.billed.size).toBe(count);
	});

	test('holds on a Retry of an editor run', async () => {
		current.vendor.fault({ on: 'ordinary', status: 401, times: Infinity });
		const nodes = [batchNode({ options: { testRows: 2 } })];
		const { data } = await execute(nodes, numbered(9), editor);
		current.vendor.clearFaults();
		delete data.resultData.error;
		await execute(nodes, [], { mode: 'retry', data });
		expect(current.vendor.billed.size).toBe(2);
	});

	test('takes the first rows that would be sent, each paired with its item', async () => {
		const rows = [...Array(100).fill({ text: '' }), ...numbered(20)];
		const { items, messages } = await run({ options: { testRows: 5 } }, rows, editor);
		expect(items.map(({ json, pairedItem }) => [json.text, pairedItem.item])).toEqual(
			numbered(5).map(({ text }, at) => [text, 100 + at]),
		);
		expect(messages).toEqual([expect.stringContaining('only 5 rows')]);
	});

	test('has its rows again when Retry On Fail repeats the node', async () => {
		current.vendor.fault({ on: 'ordinary', status: 401 });
		const node = { retryOnFail: true, waitBetweenTries: 0 };
		const { json } = await run({ options: { testRows: 1 } }, numbered(3), { ...editor, node });
		expect(json).toMatchObject([{ text: 'Row 0', llmBatch: { status: 'success' } }]);
	});

	test("shows the vendor's message for a rate limit that lasts", async () => {
		current.vendor.fault({
			on: 'ordinary',
			status: 429,
			retryAfter: 40,
			message: 'Slow down',
			times: Infinity,
		});
		const { error } = await run({ options: { testRows: 2 } }, numbered(3), editor);
		expect(error.message).toContain('Slow down');
	});
});

test('Max Cost counts over the rounds of a loop, and then fails the node', async () => {
	// Each row costs $0.0006.
	current.vendor.answer = () => ({ usage: { input: 0, output: 2000 } });
	const { error } = await inLoop({ maxCostUsd: 0.0031, maxTokens: 2000 }, 25);
	expect(current.vendor.billed.size).toBe(5);
	expect(error.message).toContain('Max Cost');
});

test.each([
	[{}, {}],
	[{ deadlineMinutes: 0 }, {}],
	[{ testRows: 2 }, editor],
])('Estimate Cost prices the job that Run sends with %j', async (given, context) => {
	const options = {
		...given,
		maxTokens: 100,
		inputPricePerMillion: 0,
		outputPricePerMillion: 1000,
	};
	current.vendor.answer = () => ({ usage: { input: 5, output: 100 } });
	const [estimate] = (await operate('estimate', numbered(6), { options }, context)).json;
	const { json } = await run({ options }, numbered(6), context);
	expect(estimate.sendCount).toBe(json.length);
	expect(estimate.estimatedCostUsd).toBeCloseTo(
		json.reduce((total, row) => total + row.llmBatch.costUsd, 0),
	);
});
