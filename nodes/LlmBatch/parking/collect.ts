import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { recordDelivery, retryStoreFaults, systemClock, type JobSummary } from '../../../src/batch';
import { showProgress } from '../items/job-item';
import { collectItems, failedItem, failedRows, resultItems } from '../items/result-items';
import { rowShape } from '../items/row-shape';
import { explain, OutcomeError, toNodeError, withJobHint } from '../runtime/errors';
import { bothExecutions } from '../runtime/executions';
import { readConnection, withSession } from '../runtime/session';
import { jobItemsOf, type Delivery, type Progress, type Ticket } from './ticket';

/** The parked node's output. n8n pairs it by position, so there is one item for each input item. */
export async function collect(
	node: IExecuteFunctions,
	ticket: Ticket,
	{ state, failure }: Progress,
): Promise<INodeExecutionData[]> {
	const { delivery, onError } = ticket;
	showProgress(node, state.jobs);
	try {
		if (failure) throw new OutcomeError(failure.message, failure.remedy ?? '');
		if (delivery.kind === 'jobs') return jobItemsOf(delivery.slots, state.jobs);
		return await retryStoreFaults(systemClock, () =>
			deliverRows(node, ticket, delivery, state.jobs[0]!),
		);
	} catch (thrown) {
		const error = withJobHint(thrown, ticket.jobIds);
		// Passed up as an error, it would collapse all the rows into one item.
		const items = onError === 'stop' ? undefined : await failedItems(node, ticket, explain(error));
		if (!items) throw toNodeError(node.getNode(), error);
		return items;
	}
}

function deliverRows(
	node: IExecuteFunctions,
	{ onError, parentExecutionId }: Ticket,
	{ options }: Extract<Delivery, { kind: 'rows' }>,
	job: JobSummary,
) {
	return withSession(node, readConnection(node), async (context) => {
		const rows = await collectItems(
			resultItems(context, job, {
				options,
				onError,
				withBinaries: true,
				pairedItem: () => ({ item: 0 }),
			}),
		);
		await recordDelivery(
			context,
			job.jobId,
			bothExecutions(node.getExecutionId(), parentExecutionId),
		);
		return rows;
	});
}

async function failedItems(node: IExecuteFunctions, ticket: Ticket, reason: string) {
	const { delivery, onError } = ticket;
	if (delivery.kind === 'jobs') {
		return delivery.slots.map(({ item, jobId }, index) =>
			jobId === undefined ? item : failedItem(item, index, reason, onError),
		);
	}
	// The store may be what failed, but the parked node still has its input.
	const inputs = await parkedInput(node, ticket);
	if (!inputs) return undefined;
	const shape = await rowShape(delivery.options, delivery.output);
	return failedRows(inputs, reason, shape, onError).map((row) => ({
		...row,
		pairedItem: { item: 0 },
	}));
}

async function parkedInput(node: IExecuteFunctions, { parentExecutionId }: Ticket) {
	// Anyone can paste this node and write its ticket, so n8n's own record must name the same caller.
	const own = await node.getExecutionDataById(node.getExecutionId());
	if (!own?.parentExecution || own.parentExecution.executionId !== parentExecutionId)
		return undefined;
	const parent = await node.getExecutionDataById(parentExecutionId);
	// A caller that never parked has not saved this input. It is still running, and handles the error.
	if (!parent?.waitTill) return undefined;
	return parent.executionData?.nodeExecutionStack[0]?.data.main?.[0] ?? undefined;
}
