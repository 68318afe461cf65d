import type { IExecuteFunctions } from 'n8n-workflow';

import type { BatchContext } from '../../../src/batch/job/context';
import { cancelJob } from '../../../src/batch/job/manage';
import { jobItem, readJobId } from '../items/job-item';
import { forEachJobItem } from '../runtime/on-error';

export function cancel(node: IExecuteFunctions, batch: BatchContext) {
	return forEachJobItem(node, async (input, index) => [
		jobItem(input, await cancelJob(batch, readJobId(node, index)), index),
	]);
}
