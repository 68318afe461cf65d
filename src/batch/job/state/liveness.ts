import { MINUTE } from '../../contract';
import { deleteReceipt, readReceipts, updateJob } from '../../store/jobs';
import type { BatchContext } from './context';
import type { Job } from './job';

/** Three times the longest pause between two checks of a waiting job. */
const ATTENDED_WITHIN = 15 * MINUTE;

/** Whether anyone still wants the job's rows. A detached job may be collected at any time. */
export async function isLive({ executionState }: BatchContext, job: Job): Promise<boolean> {
	if (job.state !== 'in_progress' || job.stop) return false;
	if (job.detached || !job.execution_id || !executionState) return true;
	return (await executionState(job.execution_id)) === 'running';
}

/** The jobs whose rows reached an execution that ended well, and those whose receiver still runs. */
export async function findDeliveries({ store, executionState }: BatchContext, jobs: Job[]) {
	const delivered = new Set(jobs.filter((job) => job.delivered).map(({ seq }) => seq));
	const delivering = new Set<number>();
	const open = jobs.filter((job) => !job.delivered).map(({ seq }) => seq);
	for (const { job, execution_id: executionId } of await readReceipts(store, open)) {
		if (delivered.has(job)) continue;
		const state = (await executionState?.(executionId)) ?? 'succeeded';
		if (state === 'succeeded') {
			await updateJob(store, job, { delivered: 1 });
			delivered.add(job);
		} else if (state === 'failed') {
			// Forgotten now, since a failed execution whose record is pruned would look succeeded.
			await deleteReceipt(store, job, executionId);
		} else {
			delivering.add(job);
		}
	}
	return { delivered, delivering };
}

/** A crashed execution can look as if it were running, so its job must also show signs of life. */
export function isAttended({ clock }: BatchContext, job: Job): boolean {
	return clock.now() - job.touched_at < ATTENDED_WITHIN;
}
