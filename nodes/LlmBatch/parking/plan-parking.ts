import type { IExecuteFunctions, IRunExecutionData } from 'n8n-workflow';

import { callerOf } from '../runtime/executions';
import { waitsForSubExecutions, workflowSettings } from '../runtime/n8n-version';
import type { WaitSettings } from './wait-settings';

/** Gives the execution that waits for this one, and why this one must not park, if there is either. */
export async function planParking(
	node: IExecuteFunctions,
	{ waitMode }: WaitSettings,
): Promise<{ callerId?: string; obstacle?: string }> {
	const obstacle = ownObstacle(node);
	if (obstacle || node.getMode() !== 'integrated') return { obstacle };
	let data = await node.getExecutionDataById(node.getExecutionId());
	const callerId = callerOf(data);
	if (callerId && !waitsForSubExecutions()) {
		return { obstacle: 'n8n before 2.9 does not wait for a sub-workflow that parks' };
	}
	// A caller in "once for each item" mode would lose items, and one item is the only sign of it.
	for (let id = callerId; id && waitMode !== 'parkAlways'; id = callerOf(data)) {
		if (startItemCount(data!) === 1) {
			return {
				obstacle:
					"its sub-workflow was called with one item. If Execute Sub-workflow is set to 'Run once with all items', set 'Wait Mode' to Always Park",
			};
		}
		data = await node.getExecutionDataById(id);
	}
	return { callerId };
}

function ownObstacle(node: IExecuteFunctions): string | undefined {
	if (node.getMode() === 'cli' || process.argv[2]?.startsWith('execute')) {
		return 'the command line cannot resume an execution';
	}
	if (!node.getWorkflow().id) return 'the workflow is not saved';
	if (workflowSettings(node).executionOrder !== 'v1') {
		return "the workflow's settings have the legacy 'Execution Logic'. Change it to v1";
	}
	return node.getExecuteData().source?.main?.[0] ? undefined : 'no node comes before this one';
}

/** n8n saves an execution as it starts, and again only if it parks or saves its progress. */
function startItemCount({ resultData, executionData }: IRunExecutionData): number | undefined {
	const start = Object.values(resultData.runData)
		.flat()
		.find(({ source }) => source.length === 0);
	return (start ?? executionData?.nodeExecutionStack[0])?.data?.main?.[0]?.length;
}
