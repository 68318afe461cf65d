/*
 * Finishes the waits that were parked in format 1. There the node does not run again, but takes
 * its output from the outer of two sub-executions:
 *
 *   outer:  Start → Watch → Check → Collect     Watch is parked on the inner one
 *   inner:  Start → Tick → Done                 Tick is parked; its output 0 leads back to itself
 *
 * All steps now lead straight to Collect, which waits as any node does and gives the output.
 */
import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { readSubmittedData, recordDelivery } from '../../../src/batch';
import type { BatchContext, JobSummary, OutputFormat } from '../../../src/batch';
import type { StoredItem } from '../items/input-rows';
import { jobItem } from '../items/job-item';
import { resultItems } from '../items/result-items';
import { failedItem, failedRows, type OnError } from '../items/row-item';
import { rowShape, type RowOptions } from '../items/row-shape';
import { collectItems } from '../items/size-limit';
import { explain, toNodeError } from '../runtime/errors';
import { withSession } from '../runtime/session';
import { awaitJobs, openTicket } from './await-jobs';
import { isStartingUp } from './sleep';
import type { Ticket } from './ticket';
import { withParking } from './with-parking';

export interface Format1Ticket extends Pick<Ticket, 'jobIds' | 'settings' | 'timeoutAt' | 'state'> {
	format: 1;
	parentExecutionId: string;
	onError: OnError;
	delivery:
		| { kind: 'rows'; options: RowOptions; output: OutputFormat }
		/** One slot for each item of Wait for Job. Without a `jobId` it has already failed. */
		| { kind: 'jobs'; slots: { item: INodeExecutionData; jobId?: string }[] };
}

export async function runFormat1Step(node: IExecuteFunctions, step: string, old: Format1Ticket) {
	if (step === 'Collect') return await collect(node, old);
	const items = [{ json: {} }];
	if (step !== 'Tick') return [items];
	if (!isStartingUp()) return [[], items];
	await node.putExecutionToWait(new Date(Date.now() + 30_000));
	return [items];
}

async function collect(node: IExecuteFunctions, old: Format1Ticket) {
	const { jobIds, settings, timeoutAt, state, parentExecutionId: callerId } = old;
	const first = { ...openTicket(node, settings, new Map()), jobIds, timeoutAt, state, callerId };
	const work = (ticket?: Ticket) =>
		withSession(node, async (context) => {
			const waited = await awaitJobs(node, context, ticket!);
			return Array.isArray(waited) ? await deliver(node, context, old, waited) : waited;
		});
	try {
		return await withParking(node, work, first);
	} catch (error) {
		// Passed up as an error, it would turn all the rows into one item.
		const nodeError = toNodeError(node.getNode(), error);
		if (old.onError === 'stop') throw nodeError;
		const failed = withSession(node, (context) => fail(context, old, error));
		return [await failed.catch(() => Promise.reject(nodeError))];
	}
}

/** n8n pairs the parked node's output by position, so there is one item for each input item. */
async function deliver(
	node: IExecuteFunctions,
	context: BatchContext,
	{ delivery, onError, jobIds, parentExecutionId }: Format1Ticket,
	jobs: JobSummary[],
) {
	if (delivery.kind === 'jobs') {
		return delivery.slots.map(({ item, jobId }, index) =>
			jobId === undefined ? item : jobItem(item, jobs[jobIds.indexOf(jobId)]!, index),
		);
	}
	const rowDelivery = { ...delivery, onError, withBinaries: true, pairedItem: () => 0 };
	const rows = await collectItems(resultItems(context, jobs[0]!, rowDelivery));
	await recordDelivery(context, jobIds[0]!, `${node.getExecutionId()},${parentExecutionId}`);
	return rows;
}

async function fail(context: BatchContext, old: Format1Ticket, error: unknown) {
	const { delivery, onError } = old;
	if (delivery.kind === 'jobs') {
		return delivery.slots.map(({ item, jobId }, index) =>
			jobId === undefined ? item : failedItem(item, index, explain(error), onError),
		);
	}
	const stored = (await Array.fromAsync(readSubmittedData(context, old.jobIds[0]!))).flat();
	const inputs = (stored as StoredItem[]).map(([json, binary]) => ({ json, binary }));
	const shape = await rowShape(delivery.options, delivery.output);
	return failedRows(inputs, explain(error), shape, onError);
}
