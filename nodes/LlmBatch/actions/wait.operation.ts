import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import {
	checkJob,
	isJobId,
	isTransient,
	openJob,
	type BatchContext,
	type JobSummary,
} from '../../../src/batch';
import { jobItem, readJobId, showProgress } from '../items/job-item';
import { awaitJobs } from '../parking/await-jobs';
import { jobItemsOf, type JobSlot } from '../parking/ticket';
import { assertTimeToWait, readWaitSettings } from '../parking/wait-settings';
import { forEachJobItem } from '../runtime/on-error';

export async function wait(node: IExecuteFunctions, context: BatchContext) {
	const isSingleCheck = node.getNodeParameter('waitUntil', 0) === 'now';
	const settings = readWaitSettings(node);

	async function firstCheck(id: string): Promise<JobSummary> {
		const stored = isJobId(id) && !isSingleCheck ? await openJob(context, id) : undefined;
		if (stored?.state === 'in_progress') {
			assertTimeToWait(node, settings.timeoutHours, stored.settings.deadlineMinutes);
		}
		return (await checkJob(context, id, { maySpend: true })).job;
	}

	// The first check shows which items name no job, so that under "Continue" the others go on.
	const jobs = new Map<string, JobSummary | null>();
	const ids = new Map<number, string>();
	const checked: INodeExecutionData[] = await forEachJobItem(node, async (input, index) => {
		const id = readJobId(node, index);
		const job = await firstCheck(id).catch((error: unknown) => {
			if (isSingleCheck || !isTransient(error)) throw error;
			return null;
		});
		ids.set(index, id);
		jobs.set(id, job);
		return [job ? jobItem(input, job, index) : { ...input, pairedItem: { item: index } }];
	});
	showProgress(node, [...jobs.values()]);
	if (isSingleCheck) return checked;

	const slots: JobSlot[] = checked.map((item, index) => ({ item, jobId: ids.get(index) }));
	const waited = await awaitJobs(node, context, {
		jobs,
		settings,
		delivery: { kind: 'jobs', slots },
	});
	return 'parked' in waited ? waited.parked : jobItemsOf(slots, waited.jobs);
}
