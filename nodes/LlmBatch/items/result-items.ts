import type { IDataObject, INodeExecutionData } from 'n8n-workflow';

import {
	isJobId,
	noAnswer,
	openJob,
	readResults,
	toResultRow,
	type BatchContext,
	type JobSummary,
	type ResultRow,
	type RowMetadata,
	type RowSelection,
} from '../../../src/batch';
import { OutcomeError } from '../runtime/errors';
import { formatCount } from '../runtime/hints';
import { detailsField } from '../runtime/n8n-version';
import type { StoredItem } from './input-rows';
import { rowShape, type RowOptions, type RowShape } from './row-shape';

/** The node's "On Error" setting. */
export type OnError = 'stop' | 'continue' | 'errorOutput';

export interface RowDelivery {
	options: RowOptions;
	onError: OnError;
	selection?: RowSelection;
	/** The submitted items, where they are still in memory. */
	inputs?: INodeExecutionData[];
	/** Binary references hold only within the execution that submitted them. */
	withBinaries: boolean;
	pairedItem(index: number): INodeExecutionData['pairedItem'];
	/** n8n cannot find the row's input fields to put beside its `error`, so they go in `details`. */
	isUnpaired?: boolean;
}

const hasFailed = ({ status }: RowMetadata) => status !== 'success' && status !== 'skipped';

const ERROR_KEYS = ['error', 'message', 'details'];

/** n8n's rule for the error output. It then adds the paired input's fields to the item. */
export const looksFailed = (json: IDataObject) =>
	Boolean(json.error) && Object.keys(json).every((key) => ERROR_KEYS.includes(key));

function toItem(
	input: INodeExecutionData,
	row: ResultRow,
	shape: RowShape,
	delivery: Pick<RowDelivery, 'onError' | 'withBinaries' | 'pairedItem' | 'isUnpaired'>,
): INodeExecutionData {
	const { metadata } = row;
	const routesErrors = delivery.onError === 'errorOutput';
	const json: IDataObject =
		routesErrors && hasFailed(metadata)
			? {
					error: metadata.error ?? metadata.status,
					[detailsField]: delivery.isUnpaired ? { ...metadata, input: input.json } : metadata,
				}
			: shape(input.json, row);
	// A good row may have only such columns. A key with no value keeps it off the error output.
	if (routesErrors && !hasFailed(metadata) && looksFailed(json)) json.llmBatch = undefined;
	const item: INodeExecutionData = { json, pairedItem: delivery.pairedItem(metadata.index ?? 0) };
	if (delivery.withBinaries && input.binary) item.binary = input.binary;
	return item;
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

/** Under "Continue", a failure of the whole node is still one item for each row. */
export function failedRows(
	inputs: INodeExecutionData[],
	reason: string,
	shape: RowShape,
	onError: OnError,
): INodeExecutionData[] {
	const delivery = { onError, withBinaries: true, pairedItem: (item: number) => ({ item }) };
	return inputs.map((input, index) => {
		const source = { index, status: 'error', reused: false, attempts: 0, batchId: null } as const;
		return toItem(input, toResultRow(source, noAnswer(reason, null)), shape, delivery);
	});
}

/** The same for a job item. */
export function failedItem(
	input: INodeExecutionData,
	index: number,
	reason: string,
	onError: OnError,
): INodeExecutionData {
	const json = onError === 'errorOutput' ? { error: reason } : { ...input.json, error: reason };
	return { json, pairedItem: { item: index }, ...(input.binary && { binary: input.binary }) };
}
