import type { IExecuteFunctions, IRunExecutionData } from 'n8n-workflow';

import type { ExecutionState } from '../../../src/batch';
import { workflowSettings } from './n8n-version';

/** The execution that waits for this one. */
export function callerOf(data: IRunExecutionData | undefined): string | undefined {
	const caller = data?.parentExecution;
	return caller?.shouldResume === false ? undefined : caller?.executionId;
}

/** What became of an execution, and of those that called it. n8n gives its data, not its status. */
export async function executionState(
	node: IExecuteFunctions,
	ids: string,
): Promise<ExecutionState> {
	const { saveDataErrorExecution, saveDataSuccessExecution } = workflowSettings(node);
	// A workflow that keeps only its successes has told us what a missing record means.
	const goneIsFailed = saveDataErrorExecution === 'none' && saveDataSuccessExecution !== 'none';
	let state: ExecutionState = 'succeeded';
	// A wait in format 1 names two executions. Callers are added while the set is being walked.
	const executions = new Set(ids.split(','));
	for (const id of executions) {
		const data = await node.getExecutionDataById(id);
		if (data ? data.resultData.error : goneIsFailed) return 'failed';
		if (data?.waitTill || data?.executionData?.nodeExecutionStack.length) state = 'running';
		const callerId = callerOf(data);
		if (callerId) executions.add(callerId);
	}
	return state;
}
