import { Readable } from 'node:stream';

import type { IExecuteFunctions, INodeExecutionData, ISourceData } from 'n8n-workflow';
import { z } from 'zod/v4';

import {
	checkJob,
	isJobId,
	numberField,
	openJob,
	parseFields,
	recordDelivery,
	ROW_STATUSES,
	type BatchContext,
	type JobSummary,
} from '../../../src/batch';
import {
	failOnPartialErrorOption,
	limitOption,
	rowShapeOptions,
	selectionOptions,
} from '../descriptions/row-options';
import type { JobNote } from '../items/job-origin';
import { jobItem, progressOf, readJobId } from '../items/job-item';
import { resultItems, type RowDelivery } from '../items/result-items';
import { looksFailed } from '../items/row-item';
import { findUnknownKeptField, parseRowOptions, type RowOptions } from '../items/row-shape';
import { collectItems } from '../items/size-limit';
import { OutcomeError } from '../runtime/errors';
import { forEachJobItem, readOnError } from '../runtime/on-error';
import { addHint } from '../runtime/hints';
import { readOptions } from '../runtime/options';

const STATUS_RULE = `'Statuses' must be a list of: ${ROW_STATUSES.join(', ')}`;

const selectionFields = z.object({
	offset: numberField('Offset', { min: 0, whole: true }),
	limit: numberField('Limit', { min: 1, whole: true }),
	statuses: z.array(z.enum(ROW_STATUSES, STATUS_RULE), STATUS_RULE).optional(),
	rowsSoFar: z.boolean("'Rows So Far' must be true or false").default(false),
	format: z.enum(['items', 'file'], "'Format' must be items or file").default('items'),
});

type Selection = z.output<typeof selectionFields>;

export function getResults(node: IExecuteFunctions, context: BatchContext) {
	return forEachJobItem(node, async (input, index) => {
		const read = (fields: { name: string }[]) => readOptions(node, fields, index);
		const options = parseRowOptions(read([...rowShapeOptions, failOnPartialErrorOption]));
		const selection = parseFields(selectionFields, read([...selectionOptions, limitOption]));
		const { job, done } = await checkJob(context, readJobId(node, index), { maySpend: false });
		if (!done && !(selection.rowsSoFar && isJobId(job.jobId))) throw notEnded(job);

		const onError = readOnError(node);
		const delivery = { options, selection, onError, ...(await pairing(node, context, job, index)) };
		const items =
			selection.format === 'file'
				? [await resultFile(node, context, job, delivery, jobItem(input, job, index))]
				: await collectItems(resultItems(context, job, delivery));
		if (selection.format === 'items') hintAtUnknownField(node, options, items);
		if (done && isJobId(job.jobId) && reachesLastRow(job, selection)) {
			await recordDelivery(context, job.jobId, node.getExecutionId());
		}
		return items;
	});
}

/** Only a hint, because the field may be in rows of another page. */
function hintAtUnknownField(
	node: IExecuteFunctions,
	options: RowOptions,
	items: INodeExecutionData[],
): void {
	const rows = items.filter(({ json }) => !looksFailed(json));
	const unknown = rows.length > 0 ? findUnknownKeptField(options, rows) : undefined;
	if (unknown === undefined) return;
	const hint = `'Input Fields to Include' names '${unknown}', which none of these rows has.`;
	addHint(node, hint, 'warning');
}

function notEnded(job: JobSummary) {
	const soFar = isJobId(job.jobId) ? ", or turn on 'Rows So Far'" : '';
	return new OutcomeError(
		`Job ${job.jobId} has not ended (${progressOf(job)})`,
		`Put Wait for Job before this node${soFar}.`,
	);
}

/** Within the execution that submitted them, rows pair with the items that Submit was given. */
async function pairing(
	node: IExecuteFunctions,
	context: BatchContext,
	{ jobId }: JobSummary,
	jobIndex: number,
): Promise<Pick<RowDelivery, 'pairedItem' | 'withBinaries' | 'isUnpaired'>> {
	const stored = isJobId(jobId) ? await openJob(context, jobId) : undefined;
	const source = (stored?.settings.note as JobNote | undefined)?.source;
	if (stored?.execution_id !== node.getExecutionId() || !source) {
		// A bare number pairs the same, but stops n8n from adding the job item's fields to a failed row.
		return { pairedItem: () => jobIndex, withBinaries: false, isUnpaired: true };
	}
	const input = readOnError(node) === 'errorOutput' ? { input: addSource(node, source) } : {};
	return {
		pairedItem: (item) => ({ item, ...input, sourceOverwrite: source }),
		withBinaries: true,
	};
}

/**
 * n8n looks for a failed row's fields only in a source of this run, so Submit's source joins them,
 * and its place is returned. The first stays as it is, for the job items. The list is changed in
 * place, because n8n has already put it in the run's record, where later nodes look the place up.
 */
function addSource(node: IExecuteFunctions, source: ISourceData): number {
	const sources = node.getExecuteData().source?.main ?? [];
	const known = sources.findIndex((each) => each?.previousNode === source.previousNode);
	return known >= 0 ? known : sources.push(source) - 1;
}

/** Answers count as delivered once the last page of them has been read. */
function reachesLastRow(job: JobSummary, { offset = 0, limit = Infinity, statuses }: Selection) {
	if (!statuses?.length) return offset + limit >= job.requestCount;
	const matching = statuses.reduce((total, status) => total + job.counts[status], 0);
	return statuses.includes('success') && offset + limit >= matching;
}

async function resultFile(
	node: IExecuteFunctions,
	context: BatchContext,
	job: JobSummary,
	delivery: RowDelivery,
	item: INodeExecutionData,
): Promise<INodeExecutionData> {
	// A file has no error output, so failed rows are lines like the others.
	const onError = delivery.onError === 'stop' ? 'stop' : 'continue';
	let failure: { error: unknown } | undefined;
	async function* lines() {
		try {
			for await (const page of resultItems(context, job, { ...delivery, onError })) {
				yield Buffer.from(page.map(({ json }) => `${JSON.stringify(json)}\n`).join(''));
			}
		} catch (error) {
			// n8n does not pass on the error of a stream that it is storing.
			failure = { error };
		}
	}
	const stream = Readable.from(lines(), { objectMode: false });
	const fileName = `${job.jobId.replace(/\W/g, '_').slice(0, 100)}.jsonl`;
	const data = await node.helpers.prepareBinaryData(stream, fileName, 'application/jsonl');
	if (failure) throw failure.error;
	return { ...item, binary: { data } };
}
