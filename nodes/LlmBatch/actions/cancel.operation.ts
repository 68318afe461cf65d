import type { IExecuteFunctions } from 'n8n-workflow';

import { cancelJob, isStillBilled, type BatchContext, type JobSummary } from '../../../src/batch';
import { jobItem, oncePerJob, readJobId } from '../items/job-item';
import { addHint } from '../runtime/hints';
import { forEachJobItem } from '../runtime/on-error';

export async function cancel(node: IExecuteFunctions, context: BatchContext) {
	const jobs = new Map<string, JobSummary>();
	const ids = new Map<number, string>();
	const cancelOnce = oncePerJob(async (id, index) => {
		const discardFinished = node.getNodeParameter('discardFinished', index, false) === true;
		jobs.set(id, await cancelJob(context, id, { discardFinished }));
	});
	const items = await forEachJobItem(node, async (input, index) => {
		const id = await readJobId(node, context, index);
		await cancelOnce(id, index);
		ids.set(index, id);
		return [input];
	});
	// A batch that one job had to leave running may since have been cancelled with another.
	for (const [id, job] of jobs.size > 1 ? jobs : []) {
		if (isStillBilled(job)) jobs.set(id, await cancelJob(context, id));
	}
	for (const job of jobs.values()) if (isStillBilled(job)) addHint(node, job.notice!, 'warning');
	return items.map((item, index) =>
		ids.has(index) ? jobItem(item, jobs.get(ids.get(index)!)!, index) : item,
	);
}
