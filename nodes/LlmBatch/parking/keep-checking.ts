import type { IExecuteFunctions } from 'n8n-workflow';

import {
	cancelJob,
	hasEnded,
	waitForJobs,
	type BatchContext,
	type WaitOptions,
	type WaitState,
} from '../../../src/batch';
import { progressOf, showProgress, withBatchIds } from '../items/job-item';
import { OutcomeError, withJobHint } from '../runtime/errors';
import type { Ticket } from './ticket';

/** Checks the jobs until they end or the next check lies after `until`. Throws at the timeout. */
export async function keepChecking(
	node: IExecuteFunctions,
	context: BatchContext,
	ticket: Ticket,
	start: WaitState,
	{ until, maySpend }: Pick<WaitOptions, 'until' | 'maySpend'>,
): Promise<WaitState> {
	const { jobIds, settings, timeoutAt } = ticket;
	let state = start;
	const onCheck = (latest: WaitState) => showProgress(node, (state = latest).jobs);
	try {
		const options = { ...settings, until, maySpend, onCheck, giveUpAt: timeoutAt };
		await waitForJobs(context, jobIds, options, state);
		if (hasEnded(state) || context.clock.now() < timeoutAt) return state;
		if (settings.cancelOnTimeout) for (const id of jobIds) await cancelJob(context, id);
	} catch (error) {
		throw withJobHint(withBatchIds(error, state.jobs), jobIds);
	}
	throw timedOut(ticket, state, settings.cancelOnTimeout);
}

export function timedOut({ jobIds, settings }: Ticket, state: WaitState, cancelled: boolean) {
	const job = state.jobs.find((each) => each?.status === 'in_progress');
	const notice = state.notice ?? job?.notice;
	const progress = job ? ` (${progressOf(job)})` : '';
	return new OutcomeError(
		`The job did not end within its 'Timeout (Hours)' of ${settings.timeoutHours}${progress}${notice ? `. ${notice}` : ''}`,
		`${cancelled ? 'It was cancelled, and the answers that had finished are kept' : 'It goes on at the vendor, and nothing is lost'}: run the node again, or use Wait for Job and Get Results with ${jobIds.join(', ')}.`,
	);
}
