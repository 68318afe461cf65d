import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { LlmBatchInputError, recordDelivery, type BatchContext } from '../../../src/batch';
import { failOnPartialErrorOption, rowShapeOptions } from '../descriptions/row-options';
import { readJobInput } from '../items/job-input';
import { collectItems, resultItems } from '../items/result-items';
import {
	findUnknownKeptField,
	parseRowOptions,
	rowShape,
	type RowOptions,
} from '../items/row-shape';
import { awaitJobs } from '../parking/await-jobs';
import { assertTimeToWait, readWaitSettings } from '../parking/wait-settings';
import { readOnError } from '../runtime/on-error';
import { readOptions } from '../runtime/options';
import { hintAtJob, planJob, startJob } from './start-job';

export async function run(node: IExecuteFunctions, context: BatchContext) {
	const input = readJobInput(node, context.adapter);
	const { items } = input;
	// Everything that could refuse the node's settings goes before anything is sent.
	const options = parseRowOptions(
		readOptions(node, [...rowShapeOptions, failOnPartialErrorOption]),
	);
	await rowShape(options, input.options.output);
	assertFieldsExist(options, node.getInputData());
	const settings = readWaitSettings(node);
	assertTimeToWait(node, settings.timeoutHours, input.options.deadlineMinutes);

	const first = await startJob(node, context, await planJob(context, input));
	// n8n pairs a resumed node's items by position, which is wrong once rows are left out.
	const leavesRowsOut = first.job.requestCount < items.length;
	const waited = await awaitJobs(node, context, {
		jobs: new Map([[first.job.jobId, first.job]]),
		settings: leavesRowsOut ? { ...settings, waitMode: 'hold' } : settings,
		delivery: { kind: 'rows', options, output: input.options.output },
	});
	if ('parked' in waited) return waited.parked;

	const job = waited.jobs[0]!;
	const rows = await collectItems(
		resultItems(context, job, {
			options,
			onError: readOnError(node),
			inputs: items,
			withBinaries: true,
			pairedItem: (item) => ({ item }),
		}),
	);
	await recordDelivery(context, job.jobId, node.getExecutionId());
	hintAtJob(node, job, items.length);
	return rows;
}

/** Rows without their key could not be written back, which would show only after paying. */
function assertFieldsExist(options: RowOptions, items: INodeExecutionData[]): void {
	const unknown = findUnknownKeptField(options, items);
	if (unknown === undefined) return;
	throw new LlmBatchInputError(
		`'Input Fields to Include' names '${unknown}', which no row has`,
		`The first row has: ${Object.keys(items[0]?.json ?? {}).join(', ')}. Nothing was sent.`,
	);
}
