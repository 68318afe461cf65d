// What can be done with a job, or with a vendor's own batch, given only its id.
import { LlmBatchVendorError } from '../contract';
import { stopJob, updateJob, visibleJobs, type Audience } from '../store/jobs';
import { TaskPool } from '../util/task-pool';
import { advance, type AdvanceOptions, type AdvanceResult } from './advance';
import { bestEffort } from './lifecycle/clean-up';
import { readVendorBatch, summarizeVendorBatch } from './results/foreign-batch';
import { readRows, type RowSelection } from './results/read-rows';
import type { BatchContext } from './state/context';
import { isJobId, openJob, type JobStop } from './state/job';
import { summarize, type JobSummary } from './state/summarize';
import { viewJob } from './state/view-job';

export const JOBS_AT_ONCE = 4;

/** One check: `advance` for a job, a status call for a vendor's batch. */
export async function checkJob(
	context: BatchContext,
	id: string,
	options: AdvanceOptions,
): Promise<AdvanceResult> {
	if (isJobId(id)) return advance(context, id, options);
	const state = await context.adapter.getBatch(id).catch((error: unknown) => {
		if (!(error instanceof LlmBatchVendorError && error.fault === 'not_found')) throw error;
		throw new LlmBatchVendorError(`'${id}' is neither a job ID nor a batch of this account`, {
			...error,
			remedy: "Check 'Job ID', and that the provider and credential are those that submitted it.",
		});
	});
	const job = summarizeVendorBatch(context, id, state);
	return { job, done: job.status === 'ended', acted: false, notBefore: 0, deadline: Infinity };
}

export function readResults(context: BatchContext, id: string, selection?: RowSelection) {
	return (isJobId(id) ? readRows : readVendorBatch)(context, id, selection);
}

/**
 * Sends nothing more, and cancels the batches that no other live job waits for. The job ends once
 * the vendor has settled them, with the answers that had finished.
 */
export async function cancelJob(context: BatchContext, id: string): Promise<JobSummary> {
	if (isJobId(id)) {
		const { scope, seq } = await openJob(context, id);
		const stop: JobStop = { reason: 'cancelled', message: 'The job was cancelled' };
		await context.store.change(scope, (tx) => stopJob(tx, seq, JSON.stringify(stop)));
	} else {
		await context.adapter.cancelBatch(id);
	}
	const check = () => checkJob(context, id, { maySpend: false, urgent: true });
	const result = await check();
	// Unreported, a cancel that did not reach the vendor would be paid for.
	if (result.fault) throw result.fault;
	return result.acted ? (await check()).job : result.job;
}

/** A detached job is left running, for a listener or a later execution to collect. */
export async function setDetached(context: BatchContext, jobId: string, isDetached: boolean) {
	const { seq, detached } = await openJob(context, jobId);
	if (detached === Number(isDetached)) return;
	await updateJob(context.store, seq, { detached: Number(isDetached) });
}

export interface ListOptions extends Audience {
	status?: JobSummary['status'];
	limit?: number;
	/** Asks the vendor about running jobs first. It spends nothing. */
	refresh?: boolean;
}

/** The newest first. */
export async function listJobs(
	context: BatchContext,
	{ status, limit = 50, refresh, ...audience }: ListOptions,
): Promise<JobSummary[]> {
	const records = await visibleJobs(context.store, context.credentialKey, audience)
		.$if(status !== undefined, (jobs) => jobs.where('state', '=', status!))
		.orderBy('seq', 'desc')
		.limit(limit)
		.execute();
	const jobs: JobSummary[] = [];
	await TaskPool.each(records.entries(), JOBS_AT_ONCE, async ([index, { id }]) => {
		// One job that cannot be checked must not hide the list.
		if (refresh) {
			await bestEffort(context, `check job ${id}`, () => advance(context, id, { maySpend: false }));
		}
		jobs[index] = summarize(await viewJob(context, id));
	});
	return jobs.filter((job) => status === undefined || job.status === status);
}
