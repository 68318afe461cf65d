// Which items the rows of Get Results are linked to, for `$('Node').item` and for their files.
import type { IExecuteFunctions, INodeExecutionData, ISourceData } from 'n8n-workflow';

import { readSubmittedData, type BatchContext, type openJob } from '../../../src/batch';
import { addHint } from '../runtime/hints';
import { readOnError } from '../runtime/on-error';
import type { StoredItem } from './input-rows';
import type { JobNote } from './job-origin';
import type { ItemRules } from './row-item';

type StoredJob = Awaited<ReturnType<typeof openJob>>;

/** Gives the pairing of the rows that one job item asks for. */
type Pairing = (jobIndex: number) => Omit<ItemRules, 'onError'>;

/** Rows pair with the items that Submit was given where this execution has them, else with the job item. */
export async function findPairing(
	node: IExecuteFunctions,
	context: BatchContext,
	job?: StoredJob,
): Promise<Pairing> {
	const source = (job?.settings.note as JobNote | undefined)?.source;
	const isLinked =
		job &&
		source &&
		(job.execution_id === node.getExecutionId() ||
			(await wasCarriedOver(node, context, job, source)));
	if (!isLinked) {
		// A bare number pairs the same, but stops n8n from adding the job item's fields to a failed row.
		return (jobIndex) => ({ pairedItem: () => jobIndex, withBinaries: false, isUnpaired: true });
	}
	const input = readOnError(node) === 'errorOutput' ? { input: addSource(node, source) } : {};
	return () => ({
		pairedItem: (item) => ({ item, ...input, sourceOverwrite: source }),
		withBinaries: true,
	});
}

/**
 * A step in the editor, or a Retry, is a new execution that starts with the data of an earlier one.
 * Nothing tells which, so the rows are linked only if each is still exactly what was submitted.
 */
async function wasCarriedOver(
	node: IExecuteFunctions,
	context: BatchContext,
	job: StoredJob,
	source: ISourceData,
): Promise<boolean> {
	const { previousNode } = source;
	const isUpstream =
		['manual', 'retry'].includes(node.getMode()) &&
		job.workflow_id === node.getWorkflow().id &&
		node.getParentNodes(node.getNode().name).some(({ name }) => name === previousNode);
	if (!isUpstream) return false;

	const items = outputOf(node, source);
	let index = 0;
	for await (const rows of readSubmittedData(context, job.id)) {
		if ((rows as StoredItem[]).every((row) => isSameItem(row, items[index++]))) continue;
		const hint = `'${previousNode}' no longer has the rows that this job was given, so they come without their files, and $('${previousNode}').item cannot find them. Run the whole workflow to get both.`;
		addHint(node, hint, 'warning');
		return false;
	}
	return true;
}

function outputOf(node: IExecuteFunctions, source: ISourceData): INodeExecutionData[] {
	const { previousNode, previousNodeOutput = 0, previousNodeRun = 0 } = source;
	try {
		return node.getWorkflowDataProxy(0).$items(previousNode, previousNodeOutput, previousNodeRun);
	} catch {
		// n8n throws if the node has no such run or output.
		return [];
	}
}

const isSameItem = ([json, binary]: StoredItem, item?: INodeExecutionData) =>
	item !== undefined && JSON.stringify([json, binary]) === JSON.stringify([item.json, item.binary]);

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
