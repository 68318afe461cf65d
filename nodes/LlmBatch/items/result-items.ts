import type { INodeExecutionData } from 'n8n-workflow';

import { isJobId, openJob, readResults } from '../../../src/batch';
import type { BatchContext, JobSummary, RowSelection } from '../../../src/batch';
import { OutcomeError } from '../runtime/errors';
import { formatCount } from '../runtime/hints';
import type { StoredItem } from './input-rows';
import { hasFailed, toItem, type ItemRules } from './row-item';
import { rowShape, type RowOptions } from './row-shape';

export interface RowDelivery extends ItemRules {
	options: RowOptions;
	selection?: RowSelection;
	/** The submitted items, where they are still in memory. */
	inputs?: INodeExecutionData[];
}

/** A job's rows as items, a page at a time. It throws at the end if they fail the node. */
export async function* resultItems(
	context: BatchContext,
	job: JobSummary,
	delivery: RowDelivery,
): AsyncIterable<INodeExecutionData[]> {
	const { options, inputs, selection } = delivery;
	const stored = isJobId(job.jobId) ? await openJob(context, job.jobId) : undefined;
	const shape = await rowShape(options, stored?.settings.output);
	const reasons = new Map<string, number>();
	for await (const rows of readResults(context, job.jobId, { ...selection, withData: !inputs })) {
		yield rows.map((row) => {
			const { index, error, status } = row.metadata;
			if (hasFailed(row.metadata)) {
				const reason = error ?? status;
				reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
			}
			const [json = {}, binary] = (row.data as StoredItem | undefined) ?? [];
			return toItem(inputs?.[index ?? 0] ?? { json, binary }, row, shape, delivery);
		});
	}
	if (delivery.onError !== 'stop' || reasons.size === 0) return;
	// Whoever filters by status has asked to see the failures.
	const hasNoAnswer =
		job.status === 'ended' && job.counts.success === 0 && !selection?.statuses?.length;
	if (hasNoAnswer || options.failOnPartialError) throw rowsFailed(job, reasons, hasNoAnswer);
}

function rowsFailed(job: JobSummary, reasons: Map<string, number>, hasNoAnswer: boolean) {
	const [commonest] = [...reasons].reduce((most, next) => (next[1] > most[1] ? next : most));
	const failed = [...reasons.values()].reduce((total, count) => total + count, 0);
	const count = `${formatCount(failed)} of ${formatCount(job.requestCount)} rows`;
	const inspect = `To see each row's reason, set 'On Error' to continue, or use Get Results with 'Statuses' on ${job.jobId}.`;
	return hasNoAnswer
		? new OutcomeError(
				`No row was answered. ${commonest}`,
				`Correct that and run again. ${inspect}`,
			)
		: new OutcomeError(
				`${count} got no answer. The commonest reason: ${commonest}`,
				`The answers are stored, so running again does not buy them again. ${inspect}`,
			);
}
