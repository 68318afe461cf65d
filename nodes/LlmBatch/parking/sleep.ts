/*
 * How a node sleeps and then runs again.
 *
 * n8n resumes a parked node without running it. But a node may answer with an engine request, as
 * n8n's Agent does to call a tool. Addressed to itself, that stacks two runs of the node: a first
 * that parks and outputs nothing, and a second that gets the whole input again, with a memo.
 */
import { randomUUID } from 'node:crypto';

import type {
	EngineRequest,
	IExecuteFunctions,
	INodeExecutionData,
	ISourceData,
} from 'n8n-workflow';

import { SECOND } from '../../../src/batch';
import { noteEmoji, restoreEmoji, type EmojiNote } from './emoji';

/** The two runs follow each other in one process, so no row of a user's can hold this. */
const SLEEP_CALL_ID = randomUUID();

/** While n8n starts, it can take an execution that has just resumed for one that crashed. */
const START_UP = 30 * SECOND;

/** An item that n8n cannot pass on: it fails the execution instead of going on without the rows. */
const TRIPWIRE = { json: { $json: 'LLM Batch is waiting for answers', $error: null } };

interface Sleep<Memo> {
	memo: Memo;
	source: ISourceData;
	runIndex: number;
	emoji: EmojiNote[];
	/** Set by the first run once n8n has done all that this file relies on. */
	hasSlept?: true;
}

export const isStartingUp = () => process.uptime() * SECOND < START_UP;

/** What `execute` returns to be run twice more. `memo` must be plain JSON. */
export function requestSleep<Memo>(node: IExecuteFunctions, memo: Memo): EngineRequest {
	const entry = node.getExecuteData();
	const runIndex = node.getWorkflowDataProxy(0).$thisRunIndex;
	const source = node.getInputSourceData();
	const sleep: Sleep<Memo> = { memo, source, runIndex, emoji: noteEmoji(node) };
	// A Retry with the saved workflow skips the second run, and would pass its input on unanswered.
	entry.data = { main: [sourceItems(node, source).concat(TRIPWIRE)] };
	const call = { actionType: 'ExecutionNodeAction', type: 'main', id: SLEEP_CALL_ID } as const;
	const action = { ...call, nodeName: entry.node.name, input: { sleep }, metadata: {} };
	return { actions: [action], metadata: sleep };
}

/** The earlier node's own items where they are the input, so that n8n saves and loads them once. */
function sourceItems(node: IExecuteFunctions, source: ISourceData): INodeExecutionData[] {
	const input = node.getExecuteData().data.main![0]!;
	const { previousNode, previousNodeOutput, previousNodeRun } = source;
	try {
		const { $items } = node.getWorkflowDataProxy(0);
		const items = $items(previousNode, previousNodeOutput, previousNodeRun);
		return input.map((item, index) => (items[index]?.json === item.json ? items[index] : item));
	} catch {
		// Pinned data may have no run.
		return input;
	}
}

export const isSleepRun = (node: IExecuteFunctions) =>
	node.getInputData()[0]?.json.toolCallId === SLEEP_CALL_ID;

/** The first run. `prepare` gives the time to wake up, and may add to the memo. */
export async function fallAsleep<Memo>(
	node: IExecuteFunctions,
	prepare: (memo: Memo) => number | Promise<number>,
): Promise<INodeExecutionData[][]> {
	const sleep = node.getInputData()[0]!.json.sleep as Sleep<Memo>;
	const entry = node.getExecuteData();
	const shared = entry.node;
	delete shared.rewireOutputLogTo;
	// On resuming, n8n disables this run's node and passes its data on. The second run needs its own.
	const own = { ...shared, alwaysOutputData: false, continueOnFail: false };
	// It also reports a sub-execution's failure there, which is dropped where no wire carries it on.
	const onError = shared.onError === 'continueErrorOutput' ? 'stopWorkflow' : 'continueErrorOutput';
	entry.node = Object.assign(own, { toJSON: () => ({ ...own, onError, toJSON: undefined }) });
	entry.data = { main: [[]] };
	// Otherwise each sleep would leave an empty run on the node.
	entry.runIndex = sleep.runIndex;
	if (node.getExecuteData().node === shared) return [[]];

	const wakeAt = await prepare(sleep.memo);
	const startedUpAt = Date.now() + START_UP - process.uptime() * SECOND;
	await node.putExecutionToWait(new Date(Math.max(wakeAt, startedUpAt)));
	sleep.hasSlept = true;
	// If a sub-workflow crashes, n8n gives its caller the output that was saved last.
	const savedAsTripwire = { json: {}, toJSON: () => TRIPWIRE } as unknown as INodeExecutionData;
	return [node.getMode() === 'integrated' ? [savedAsTripwire] : []];
}

/** Undefined unless this is the second run, which it leaves just like the run that asked to sleep. */
export function wakeUp<Memo>(node: IExecuteFunctions) {
	// Not from `execute`'s argument, which Retry On Fail can leave out.
	const { data, source, metadata } = node.getExecuteData();
	const sleep = metadata?.subNodeExecutionData?.metadata as Sleep<Memo> | undefined;
	if (!sleep) return undefined;
	const items = data.main![0]!;
	if (items.at(-1)?.json.$json === TRIPWIRE.json.$json) items.pop();
	// n8n has forgotten which output fed the node. Its record of this run holds the same list.
	source!.main![0] = sleep.source;
	restoreEmoji(sleep.emoji);
	return sleep;
}
