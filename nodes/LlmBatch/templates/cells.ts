import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import type { FieldReference, Source } from './field-reference';
import { isBlank } from './is-blank';
import { canHoldField, type Path } from './path';
import { spread } from './sample-rows';

/** Stands for the item of a node that does not exist, or has not run for this row. */
export const NO_ITEM = Symbol('no item');

type ItemReader = (itemIndex: number) => INodeExecutionData | undefined;

interface NodeData {
	isExecuted: boolean;
	itemMatching: ItemReader;
	all(): INodeExecutionData[];
}

function itemReader(
	context: IExecuteFunctions,
	source: Exclude<Source, { item: 'own' }>,
): ItemReader {
	const proxy = context.getWorkflowDataProxy(0);
	try {
		const data = (
			source.node === undefined ? proxy.$input : (proxy.$ as (node: string) => unknown)(source.node)
		) as NodeData;
		if (source.item === 'paired' && data.isExecuted) return data.itemMatching;
		// This throws for a node that has neither run nor been pinned.
		const items = data.all();
		if (source.item === 'paired') return data.itemMatching;
		if (source.item === 'sameIndex') return (itemIndex) => items[itemIndex];
		return () => items.at(source.item === 'first' ? 0 : -1);
	} catch {
		return () => undefined;
	}
}

/** Making a reader costs many times more than using it. */
const readers = new WeakMap<Source, ItemReader>();

/** The fields of the item that a source means for one row. */
export function rowOf(context: IExecuteFunctions, source: Source, itemIndex: number): unknown {
	if (source.item === 'own') return context.getInputData()[itemIndex]?.json;
	if (!readers.has(source)) readers.set(source, itemReader(context, source));
	try {
		return readers.get(source)!(itemIndex)?.json ?? NO_ITEM;
	} catch {
		return NO_ITEM;
	}
}

/** Every row that a source means. */
export function allRowsOf(context: IExecuteFunctions, source: Source): unknown[] {
	// n8n is slow to say that an item does not exist, so a sample must have one first.
	const indexes =
		source.item === 'first' || source.item === 'last' ? [0] : [...context.getInputData().keys()];
	const rowAt = (itemIndex: number) => rowOf(context, source, itemIndex);
	const exists = (row: unknown) => row !== NO_ITEM;
	return spread(indexes).map(rowAt).some(exists) ? indexes.map(rowAt).filter(exists) : [];
}

/** The field that a path reads. The cell of `text.length` is `text`, as `length` is no field. */
export function cellIn(row: unknown, path: Path): unknown {
	let cell = row;
	let value = cell;
	for (const key of path) {
		if (value === undefined || value === null || value === NO_ITEM) break;
		const isField = value === cell && canHoldField(value, key);
		value = (value as Record<typeof key, unknown>)[key];
		if (isField || value === undefined) cell = value;
	}
	return cell;
}

export const cellOf = (
	context: IExecuteFunctions,
	{ source, path }: FieldReference,
	itemIndex: number,
) => cellIn(rowOf(context, source, itemIndex), path);

export const isFilled = (cell: unknown) => cell !== NO_ITEM && !isBlank(cell);
