import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import {
	hasEnded,
	HOUR,
	MINUTE,
	startWait,
	type BatchContext,
	type JobSummary,
} from '../../../src/batch';
import { readOnError } from '../runtime/on-error';
import { keepChecking } from './keep-checking';
import type { Delivery, Ticket } from './ticket';
import type { WaitSettings } from './wait-settings';
import { runOuterWorkflow } from './workflows';

/** n8n looks for due waits once a minute, so a shorter wait is quicker in place. */
const IN_PLACE = MINUTE;

interface Awaited {
	/** The last that is known of each job, by its id. */
	jobs: Map<string, JobSummary | null>;
	settings: WaitSettings;
	delivery: Delivery;
}

/** Gives the ended jobs, or parks the execution and gives what the node should return meanwhile. */
export async function awaitJobs(
	node: IExecuteFunctions,
	context: BatchContext,
	{ jobs, settings, delivery }: Awaited,
): Promise<{ jobs: JobSummary[] } | { parked: INodeExecutionData[] }> {
	const now = context.clock.now();
	const ticket: Ticket = {
		format: 1,
		parentExecutionId: node.getExecutionId(),
		jobIds: [...jobs.keys()],
		settings,
		timeoutAt: now + settings.timeoutHours * HOUR,
		onError: readOnError(node),
		delivery,
		state: { ...startWait(jobs.size, settings.pollSeconds), jobs: [...jobs.values()] },
	};
	const until = settings.waitMode === 'hold' ? Infinity : now + IN_PLACE;
	const state = await keepChecking(node, context, ticket, ticket.state, { until, maySpend: true });
	if (hasEnded(state)) return { jobs: state.jobs as JobSummary[] };
	return { parked: await runOuterWorkflow(node, { ...ticket, state }) };
}
