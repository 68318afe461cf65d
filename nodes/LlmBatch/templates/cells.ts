import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import type { FieldReference, Source } from './find-reads';
import { isBlank } from './is-blank';
import { canHoldField } from './path';
import { spread } from './sample-rows';

/** Stands for the item of a node that does not exist, or has not run for this row. */
export const NO_ITEM = Symbol('no item');

interface NodeData {
	item: INodeExecutionData;
	first(): INodeExecutionData;
	last(): INodeExecutionData;
	all(): INodeExecutionData[];
}

function nodeData(context: IExecuteFunctions, node: string | undefined, itemIndex: number) {
	const data = context.getWorkflowDataProxy(itemIndex);
	return (
		node === undefined ? data.$input : (data.$ as (node: string) => unknown)(node)
	) as NodeData;
}

/** The fields of the item that a source means for one row. Another node's cost about 0.1 ms. */
export function rowOf(context: IExecuteFunctions, source: Source, itemIndex: number): unknown {
	if (source.item === 'own') return context.getInputData()[itemIndex]?.json;
	try {
		if (source.item === 'sameIndex') {
			const nodes = context.getWorkflowDataProxy(itemIndex).$node as Record<
				string,
				NodeData['item']
			>;
			return nodes[source.node]!.json;
		}
		const data = nodeData(context, source.node, itemIndex);
		return (source.item === 'paired' ? data.item : data[source.item]()).json;
	} catch {
		return NO_ITEM;
	}
}

/** Every row that a source may mean, without the cost of pairing each input row with its own. */
export function allRowsOf(context: IExecuteFunctions, source: Source): unknown[] {
	const items = context.getInputData();
	if (source.item === 'own') return items.map(({ json }) => json);
	const rowAt = (itemIndex: number) => rowOf(context, source, itemIndex);
	if (source.item === 'first' || source.item === 'last') return [rowAt(0)].filter(exists);
	// In a loop, `all()` has only the node's last run.
	const paired = spread([...items.keys()])
		.map(rowAt)
		.filter(exists);
	if (paired.length === 0 || paired.length === items.length) return paired;
	return paired.concat(
		nodeData(context, source.node, 0)
			.all()
			.map(({ json }) => json),
	);
}

const exists = (row: unknown) => row !== NO_ITEM;

/** The field that a reference reads. The cell of `text.length` is `text`, as `length` is no field. */
export function cellOf(context: IExecuteFunctions, reference: FieldReference, itemIndex: number) {
	let cell = rowOf(context, reference.source, itemIndex);
	let value = cell;
	for (const key of reference.path) {
		if (value === undefined || value === null || value === NO_ITEM) break;
		const isField = value === cell && canHoldField(value, key);
		value = (value as Record<typeof key, unknown>)[key];
		if (isField || value === undefined) cell = value;
	}
	return cell;
}

export const isFilled = (cell: unknown) => cell !== NO_ITEM && !isBlank(cell);
