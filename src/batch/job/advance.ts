import { DAY, type LlmBatchVendorError } from '../contract';
import { deleteChunks } from '../store/chunks';
import { stopJob, updateRunningJob } from '../store/jobs';
import { TaskPool } from '../util/task-pool';
import { bestEffort } from './lifecycle/clean-up';
import { followBatch, isWantedElsewhere } from './lifecycle/follow-batch';
import { RowsTakenError } from './lifecycle/lease';
import { Budget, overBudget } from './send/budget';
import { preflight, PREFLIGHT_FROM_ROWS } from './send/preflight';
import { sendBatches } from './send/send-batches';
import { sendOrdinary } from './send/send-ordinary';
import type { BatchContext } from './state/context';
import { deadlineOf, type JobStop } from './state/job';
import { ABANDONED_JOB_LIFE } from './state/settings';
import { Step } from './state/step';
import { summarize, type JobSummary } from './state/summarize';
import { isUnsettled, viewJob, type JobView } from './state/view-job';

const BATCHES_AT_ONCE = 4;

export interface AdvanceOptions {
	/** A function is asked only when there is something to send. */
	maySpend: boolean | (() => Promise<boolean>);
	/** Calls the vendor even if it has asked for a pause. */
	urgent?: boolean;
}

export interface AdvanceResult {
	job: JobSummary;
	done: boolean;
	/** Something was sent or cancelled, so another check is worth making at once. */
	acted: boolean;
	/** Checking before this time is of no use. */
	notBefore: number;
	/** When the job's deadline falls, or Infinity. */
	deadline: number;
	/** A fault that waiting may cure. Any other is thrown, and the job can be picked up later. */
	fault?: LlmBatchVendorError;
}

/**
 * The job's one state machine. It settles open intents, polls, lands ended batches, sends what is
 * due if it may, and ends the job. It can be repeated, interrupted anywhere and run concurrently.
 */
export async function advance(
	context: BatchContext,
	jobId: string,
	{ maySpend, urgent }: AdvanceOptions,
): Promise<AdvanceResult> {
	let view = await viewJob(context, jobId);
	const askToSpend = typeof maySpend === 'function' ? maySpend : () => Promise.resolve(maySpend);
	const step = new Step(context, view.job, askToSpend);
	const { job } = step;

	if (job.state === 'ended') {
		// A cancelled job may have left a batch running for another, which never landed all of it.
		await bestEffort(context, `check job ${jobId}`, async () => (view = await follow(step, view)));
	} else if (urgent || step.now >= (job.pacing.notBefore ?? 0)) {
		job.pacing.notice = undefined;
		let purgeAt: number | undefined;
		try {
			view = await follow(step, view);
			if (maySpend && view.counts.unsent > 0 && !step.fault) {
				await send(step, view);
				view = await viewJob(context, jobId);
			}
			// A job that only ever fails must expire, however often it is tried.
			purgeAt = step.now + ABANDONED_JOB_LIFE;
		} finally {
			await updateRunningJob(context.store, job.seq, {
				pacing: JSON.stringify(job.pacing),
				// Merely looking at a job is no sign that anyone will finish it.
				...(maySpend && { touched_at: step.now }),
				purge_at: purgeAt,
			});
		}
		if (await isFinished(step, view)) view = await endJob(step, view);
	}

	return {
		job: summarize({ ...view, job: { ...view.job, pacing: job.pacing } }),
		done: view.job.state === 'ended',
		acted: step.acted,
		notBefore: job.pacing.notBefore ?? 0,
		deadline: deadlineOf(job),
		fault: step.fault,
	};
}

async function follow(step: Step, view: JobView): Promise<JobView> {
	const unsettled = view.batches.filter(isUnsettled);
	await TaskPool.each(unsettled, BATCHES_AT_ONCE, (batch) => followBatch(step, batch));
	return unsettled.length > 0 ? viewJob(step.context, view.job.id) : view;
}

async function send(step: Step, view: JobView): Promise<void> {
	const { pacing, settings } = step.job;
	const budget = await Budget.of(step, view);
	try {
		if (step.tier === 'standard') {
			await sendOrdinary(step, budget);
		} else {
			if (pacing.preflightDue && view.counts.unsent >= PREFLIGHT_FROM_ROWS) {
				if (!(await step.maySpend())) return;
				const rejection = await preflight(step, budget);
				if (rejection) return await stop(step, rejection);
			}
			pacing.preflightDue = false;
			await sendBatches(step, view, budget);
		}
	} catch (error) {
		if (!(error instanceof RowsTakenError)) throw error;
	}
	// While rows are in flight, their real cost may still leave room for more.
	if (budget.admitsNothing && view.counts.pending === 0) {
		await stop(step, overBudget(settings.maxCostUsd ?? 0));
	}
}

function stop(step: Step, reason: JobStop): Promise<void> {
	return step.change((tx) => stopJob(tx, step.job.seq, JSON.stringify(reason)));
}

/** A stopped job does not wait for batches that go on for another job's sake. */
async function isFinished(step: Step, { job, counts, batches }: JobView): Promise<boolean> {
	if (counts.unsent > 0) return false;
	const unsettled = batches.filter(isUnsettled);
	if (!job.stop) return counts.pending === 0 && unsettled.length === 0;
	if (job.stop.reason === 'rejected') return true;
	// A batch that was landed a moment ago shows in the counts only at the next check.
	if (counts.pending > 0 && unsettled.length === 0) return false;
	for (const batch of unsettled) {
		if (batch.cancel !== null || !(await isWantedElsewhere(step, batch))) return false;
	}
	return true;
}

async function endJob(step: Step, { job }: JobView): Promise<JobView> {
	const { store } = step.context;
	await updateRunningJob(store, job.seq, {
		state: 'ended',
		ended_at: step.now,
		purge_at: step.now + job.settings.retentionDays * DAY,
	});
	await deleteChunks(store, job.seq, ['requests', 'attachment']);
	return viewJob(step.context, job.id);
}
