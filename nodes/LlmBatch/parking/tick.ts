import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { hasEnded, isTransient, postpone, SECOND } from '../../../src/batch';
import { showProgress } from '../items/job-item';
import { OutcomeError, toFailure } from '../runtime/errors';
import { executionState } from '../runtime/executions';
import { readConnection, withSession } from '../runtime/session';
import { keepChecking, timedOut } from './keep-checking';
import type { Progress, Ticket } from './ticket';

/** While n8n starts, it can take an execution that has just resumed for one that crashed. */
const START_UP = 30 * SECOND;

/** A timer may fire a little early, and parking again would cost a minute. */
const EARLY = 2 * SECOND;

/** Asking about a large parent is slow, so its answer stands for a moment. */
const PARENT_CHECK_LASTS = 3 * SECOND;

/** Parks until the next check is due, or makes it. Leaves by output 1 when the wait is over. */
export async function tick(
	node: IExecuteFunctions,
	ticket: Ticket,
	{ state }: Progress,
): Promise<INodeExecutionData[][]> {
	const now = Date.now();
	const startedUpAt = now + START_UP - process.uptime() * SECOND;
	const wakeAt = Math.max(state.nextCheckAt, startedUpAt);
	if (wakeAt > now + EARLY) {
		showProgress(node, state.jobs);
		await node.putExecutionToWait(new Date(wakeAt));
		// On resuming, n8n passes this node's input to output 0, which leads back here.
		return [[{ json: { state } }], []];
	}
	const progress = await check(node, ticket, state);
	return progress.isOver ? [[], [{ json: progress }]] : [[{ json: progress }], []];
}

async function check(
	node: IExecuteFunctions,
	ticket: Ticket,
	before: Progress['state'],
): Promise<Progress> {
	try {
		const state = await withSession(node, readConnection(node), (context) =>
			keepChecking(node, context, ticket, before, {
				until: Date.now() + EARLY,
				maySpend: parentCheck(node, ticket),
			}),
		);
		return hasEnded(state) ? { state, isOver: true } : { state };
	} catch (error) {
		if (!isTransient(error)) return { state: before, isOver: true, failure: toFailure(error) };
		const state = postpone(before, Date.now() + EARLY, error.message);
		if (Date.now() < ticket.timeoutAt) return { state };
		return { state, isOver: true, failure: toFailure(timedOut(ticket, state, false)) };
	}
}

/** Stopping a workflow does not stop its sub-executions, so each spend asks whether it still waits. */
function parentCheck(node: IExecuteFunctions, { parentExecutionId, jobIds }: Ticket) {
	let trustedUntil = 0;
	return async () => {
		if (Date.now() < trustedUntil) return true;
		if ((await executionState(node, parentExecutionId)) !== 'running') {
			throw new OutcomeError(
				'The execution was stopped, so nothing more was sent',
				`What it had bought is kept: run the node again, or use Wait for Job with ${jobIds.join(', ')}.`,
			);
		}
		trustedUntil = Date.now() + PARENT_CHECK_LASTS;
		return true;
	};
}
