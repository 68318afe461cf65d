import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { readRows } from '../../../src/batch/job/collect';
import type { BatchContext } from '../../../src/batch/job/context';
import { readJobInput } from '../items/job-input';
import { assertTimeToWait } from '../parking/wait-settings';
import { OutcomeError } from '../runtime/errors';
import { addHint, formatCount } from '../runtime/options';
import { hintAtJob, startJob } from './start-job';

export async function submit(
	node: IExecuteFunctions,
	batch: BatchContext,
): Promise<INodeExecutionData[]> {
	const input = readJobInput(node, batch.adapter);
	if (isAwaitedDownstream(node)) assertTimeToWait(node, Infinity, input.options.deadlineMinutes);

	const origin = { ...input.origin, detached: true };
	const { job } = await startJob(node, batch, { ...input, origin });
	if (job.terminalReason === 'failed') {
		const selection = { statuses: ['error', 'invalid_output', 'missing'] as const, limit: 1 };
		const [rows] = await Array.fromAsync(readRows(batch, job.jobId, selection));
		const reason = job.notice ?? rows?.[0]?.metadata.error;
		throw new OutcomeError(`No row was answered. ${reason}`, 'Correct that and run again.');
	}

	hintAtJob(node, job, input.items.length);
	if (job.counts.unsent > 0) {
		const hint = `${formatCount(job.counts.unsent)} rows are not sent yet. Wait for Job or the LLM Batch Trigger sends them.`;
		addHint(node, hint, 'warning');
	}
	return [{ json: { ...job }, pairedItem: input.items.map((_, item) => ({ item })) }];
}

function isAwaitedDownstream(node: IExecuteFunctions): boolean {
	const { name, type } = node.getNode();
	return node
		.getChildNodes(name, { includeNodeParameters: true })
		.some(
			({ type: childType, disabled, parameters }) =>
				childType === type &&
				!disabled &&
				parameters?.operation === 'wait' &&
				parameters.waitUntil !== 'now',
		);
}
