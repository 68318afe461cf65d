import type { EngineRequest, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { isTransient, postpone } from '../../../src/batch';
import { showProgress } from '../items/job-item';
import { hintsOf } from '../runtime/hints';
import { hold } from './await-jobs';
import { startHelper } from './helper-workflow';
import { fallAsleep, isSleepRun, isStartingUp, requestSleep, wakeUp } from './sleep';
import type { Ticket } from './ticket';

/** The node's output, or the ticket with which to park and be run again. */
export type ItemsOrTicket = INodeExecutionData[] | Ticket;

export interface Resumption {
	/** The wait to go on with. */
	ticket?: Ticket;
	/** The jobs of the failed execution that this one retries. */
	retriedJobIds?: string[];
}

/** Runs `work`, and again after each wait that it asks for. `open` is a wait already under way. */
export async function withParking(
	node: IExecuteFunctions,
	work: (resumption: Resumption) => Promise<ItemsOrTicket>,
	open?: Ticket,
): Promise<INodeExecutionData[][] | EngineRequest> {
	if (isSleepRun(node)) return await fallAsleep(node, (ticket: Ticket) => park(node, ticket));
	const sleep = wakeUp<Ticket>(node);
	const isRetry = sleep !== undefined && sleep.memo.executionId !== node.getExecutionId();
	let ticket = sleep && !isRetry ? sleep.memo : open;
	if (ticket) {
		if (sleep?.hasSlept && isStartingUp()) return requestSleep(node, ticket);
		node.addExecutionHints(...ticket.hints);
		if (sleep && !sleep.hasSlept) ticket = hold(node, ticket, 'this n8n cannot run a node again');
	}

	const retriedJobIds = isRetry ? sleep.memo.jobIds : undefined;
	const result = await work({ ticket, retriedJobIds }).catch((error: unknown) => {
		if (!ticket || !isTransient(error)) throw error;
		if (ticket.settings.waitMode === 'hold' || Date.now() >= ticket.timeoutAt) throw error;
		return { ...ticket, state: postpone(ticket.state, Date.now(), error.message) };
	});
	if (Array.isArray(result)) return [result];
	const hints = [...result.hints, ...hintsOf(node)];
	return requestSleep(node, { ...result, hints, shiftEndsAt: undefined });
}

async function park(node: IExecuteFunctions, ticket: Ticket): Promise<number> {
	// n8n is starting, and the wait only pauses until it has.
	if (ticket.shiftEndsAt !== undefined) return 0;
	showProgress(node, ticket.state.jobs);
	return (await startHelper(node, ticket)) ?? Math.min(ticket.state.nextCheckAt, ticket.timeoutAt);
}
