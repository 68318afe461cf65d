import { listVisibleJobs, type Audience } from '../store';
import { inPool } from '../util';
import { advance } from './advance';
import { JOBS_AT_ONCE } from './check-job';
import { bestEffort, summarize, viewJob, type BatchContext, type JobSummary } from './state';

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
	const { store, credentialKey } = context;
	const records = await listVisibleJobs(store, { ...audience, credentialKey }, limit, status);
	const jobs: JobSummary[] = [];
	await inPool(records.entries(), JOBS_AT_ONCE, async ([index, { id }]) => {
		// One job that cannot be checked must not hide the list.
		if (refresh) {
			await bestEffort(context, `check job ${id}`, () => advance(context, id, { maySpend: false }));
		}
		jobs[index] = summarize(await viewJob(context, id));
	});
	return jobs.filter((job) => status === undefined || job.status === status);
}
