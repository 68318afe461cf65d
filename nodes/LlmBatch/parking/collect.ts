import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { recordDelivery } from '../../../src/batch/job/collect';
import { showProgress } from '../items/job-item';
import { collectItems, failedItem, failedRows, resultItems } from '../items/result-items';
import { rowShape } from '../items/row-shape';
import { explain, OutcomeError, toNodeError, withJobHint } from '../runtime/errors';
import { bothExecutions } from '../runtime/executions';
import { readConnection, withSession } from '../runtime/session';
import { jobItemsOf, type Progress, type Ticket } from './ticket';

/** The parked node's output. n8n pairs it by position, so there is one item for each input item. */
export async function collect(
	node: IExecuteFunctions,
	ticket: Ticket,
	{ state, failure }: Progress,
): Promise<INodeExecutionData[]> {
	const { delivery, onError, parentExecutionId } = ticket;
	showProgress(node, state.jobs);
	try {
		if (failure) throw new OutcomeError(failure.message, failure.remedy ?? '');
		if (delivery.kind === 'jobs') return jobItemsOf(delivery.slots, state.jobs);
		const job = state.jobs[0]!;
		return await withSession(node, readConnection(node), async (batch) => {
			const rows = await collectItems(
				resultItems(batch, job, {
					options: delivery.options,
					onError,
					withBinaries: true,
					pairedItem: () => ({ item: 0 }),
				}),
			);
			await recordDelivery(
				batch,
				job.jobId,
				bothExecutions(node.getExecutionId(), parentExecutionId),
			);
			return rows;
		});
	} catch (thrown) {
		const error = withJobHint(thrown, ticket.jobIds);
		if (onError === 'stop') throw toNodeError(node.getNode(), error);
		// Passed up as an error, it would collapse all the rows into one item.
		return failedItems(node, ticket, explain(error));
	}
}

async function failedItems(node: IExecuteFunctions, ticket: Ticket, reason: string) {
	const { delivery, onError } = ticket;
	if (delivery.kind === 'jobs') {
		return delivery.slots.map(({ item, jobId }, index) =>
			jobId === undefined ? item : failedItem(item, index, reason, onError),
		);
	}
	// The store may be what failed, but the parked node still has its input.
	const parent = await node.getExecutionDataById(ticket.parentExecutionId);
	const inputs = parent?.executionData?.nodeExecutionStack[0]?.data.main?.[0] ?? [];
	const rows = failedRows(
		inputs,
		reason,
		await rowShape(delivery.options, delivery.output),
		onError,
	);
	return rows.map((row) => ({ ...row, pairedItem: { item: 0 } }));
}
