import type { IExecuteFunctions } from 'n8n-workflow';

import { cancelJob, type BatchContext } from '../../../src/batch';
import { jobItem, readJobId } from '../items/job-item';
import { forEachJobItem } from '../runtime/on-error';

export function cancel(node: IExecuteFunctions, context: BatchContext) {
	return forEachJobItem(node, async (input, index) => [
		jobItem(input, await cancelJob(context, readJobId(node, index)), index),
	]);
}
