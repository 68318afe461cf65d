// What n8n does around its engine for executions that park: it saves them as text, wakes them when
// they are due, and wakes a caller when its sub-execution ends. Time passes only in `pass`.
const flatted = require('flatted');
const { createRunExecutionData } = require('n8n-workflow');
const { LlmBatchWaiter } = require('../../nodes/LlmBatch/LlmBatchWaiter.node');
const { execute, nodeTypes } = require('./harness');
const { nodeType } = require('../support/test-nodes');

const WAITER = 'n8n-nodes-llm-batch.llmBatchWaiter';
nodeTypes[WAITER] = new LlmBatchWaiter();
nodeTypes['n8n-nodes-base.executeWorkflowTrigger'] = nodeTypes['n8n-nodes-base.stickyNote'] =
	nodeType('passThrough', [], async function () {
		return [this.getInputData()];
	});

let lastId = 0;

afterEach(() => jest.restoreAllMocks());

function createInstance() {
	const realNow = Date.now;
	let skipped = 0;
	jest.spyOn(Date, 'now').mockImplementation(() => realNow() + skipped);
	jest.spyOn(process, 'uptime').mockReturnValue(3600);
	const executions = new Map();

	function load(id) {
		const execution = executions.get(id);
		if (!execution?.saved) return undefined;
		execution.loads++;
		return flatted.parse(execution.saved);
	}

	async function proceed(execution, data) {
		const { id, nodes, rows, options } = execution;
		execution.saved ??= flatted.stringify(data ?? createRunExecutionData());
		const additionalData = { executeWorkflow: (...call) => instance.startSubExecution(...call) };
		const getRunExecutionData = async (other) => load(other);
		const settings = { executionId: id, data, additionalData, getRunExecutionData };
		const result = await execute(nodes, rows, { ...options, ...settings });
		return Object.assign(execution, result, { saved: flatted.stringify(result.data) });
	}

	function add(nodes, rows, options) {
		const execution = { id: `parked-${++lastId}`, nodes, rows, options, loads: 0 };
		executions.set(execution.id, execution);
		return execution;
	}

	async function resume(execution) {
		const data = load(execution.id);
		const caller = data.parentExecution?.shouldResume && data.parentExecution.executionId;
		await proceed(execution, data);
		const parent = executions.get(caller);
		if (execution.status !== 'waiting' && parent?.status === 'waiting') await resume(parent);
	}

	const instance = {
		start: (nodes, rows, options) => proceed(add(nodes, rows, options)),
		waiting: () => [...executions.values()].filter(({ status }) => status === 'waiting'),
		resume,

		async startSubExecution({ code: workflow }, _, { inputData, parentExecution }) {
			const start = { node: workflow.nodes[0], data: { main: [inputData] }, source: null };
			const executionData = { nodeExecutionStack: [start] };
			const { id, waitTill } = await proceed(
				add([], [], { workflow, mode: 'integrated', settings: workflow.settings }),
				createRunExecutionData({ executionData, parentExecution }),
			);
			return { executionId: id, waitTill, data: [[]] };
		},

		/** As a new execution, with the saved data changed by `edit`. */
		retry({ id, nodes, options }, edit) {
			const data = load(id);
			delete data.resultData.error;
			const runs = data.resultData.runData[data.resultData.lastNodeExecuted];
			if (runs.at(-1).error) runs.pop();
			edit?.(data);
			return proceed(add(nodes, [], { ...options, mode: 'retry' }), data);
		},

		stop(execution) {
			const data = load(execution.id);
			data.resultData.error = { message: 'Stopped' };
			Object.assign(execution, { status: 'canceled', saved: flatted.stringify(data) });
		},

		/** Lets time go by with nothing running, as when n8n is down. */
		skip: (ms) => void (skipped += ms),

		/** Lets time go by, and wakes each execution when it is due. */
		async pass(ms) {
			const end = Date.now() + ms;
			for (;;) {
				const [next] = instance.waiting().toSorted((a, b) => a.waitTill - b.waitTill);
				const isDue = next?.waitTill <= end;
				instance.skip(Math.max(0, (isDue ? next.waitTill : end) - Date.now()));
				if (!isDue) return;
				await resume(next);
			}
		},
	};
	return instance;
}

module.exports = { createInstance, WAITER };
