import { stopJob } from '../store';
import { checkJob } from './check-job';
import { isJobId, openJob, type BatchContext, type JobStop, type JobSummary } from './state';

/**
 * Sends nothing more, and cancels the batches that no other live job waits for. The job ends once
 * the vendor has settled them, with the answers that had finished.
 */
export async function cancelJob(context: BatchContext, id: string): Promise<JobSummary> {
	if (isJobId(id)) {
		const stop: JobStop = { reason: 'cancelled', message: 'The job was cancelled' };
		await stopJob(context.store, await openJob(context, id), stop);
	} else {
		await context.adapter.cancelBatch(id);
	}
	const check = () => checkJob(context, id, { maySpend: false, urgent: true });
	const result = await check();
	// Unreported, a cancel that did not reach the vendor would be paid for.
	if (result.fault) throw result.fault;
	return result.acted ? (await check()).job : result.job;
}
