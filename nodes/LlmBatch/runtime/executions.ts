import type { IExecuteFunctions } from 'n8n-workflow';

import type { ExecutionState } from '../../../src/batch';

/** Rows that a parked wait hands over are delivered only if both executions end well. */
export const bothExecutions = (child: string, parent: string) => `${child},${parent}`;

/** What became of an execution, and of those that called it. n8n gives its data, not its status. */
export async function executionState(
	node: IExecuteFunctions,
	ids: string,
): Promise<ExecutionState> {
	const { saveDataErrorExecution, saveDataSuccessExecution } = node.getWorkflowSettings();
	// A workflow that keeps only its successes has told us what a missing record means.
	const goneIsFailed = saveDataErrorExecution === 'none' && saveDataSuccessExecution !== 'none';
	let state: ExecutionState = 'succeeded';
	// Callers are added while the set is being walked.
	const executions = new Set(ids.split(','));
	for (const id of executions) {
		const data = await node.getExecutionDataById(id);
		if (data ? data.resultData.error : goneIsFailed) return 'failed';
		if (data?.waitTill || data?.executionData?.nodeExecutionStack.length) state = 'running';
		const caller = data?.parentExecution;
		if (caller && caller.shouldResume !== false) executions.add(caller.executionId);
	}
	return state;
}
