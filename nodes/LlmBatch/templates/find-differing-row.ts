import { isDeepStrictEqual } from 'node:util';
import type { IExecuteFunctions } from 'n8n-workflow';
import { cellOf } from './cells';
import { dependsOnRow, findReads, isPerRow } from './find-reads';
import { isBlank } from './is-blank';
import { rowParameter } from './row-parameter';
import { SAMPLE_SIZE, spread } from './sample-rows';
import { chunksOf, isExpression, readRaw } from './template';
import { toText } from './to-text';

/** Finding a row's item in another node is several times cheaper than evaluating an expression. */
const PAIRED_SAMPLE_SIZE = 5 * SAMPLE_SIZE;

/** A row for which the parameter differs from the first row's, with both values. */
export function findDifferingRow(context: IExecuteFunctions, name: string) {
	const reads = chunksOf(readRaw(context, name)).filter(isExpression).map(findReads);
	if (!reads.some(dependsOnRow)) return undefined;
	const references = reads.flatMap((read) => read.references).filter(isPerRow);
	const cellsOf = (itemIndex: number) =>
		references.map((reference) => cellOf(context, reference, itemIndex));
	const cellsDecide = reads.every(
		({ readsMore, names }) => !readsMore && !names.includes('$itemIndex'),
	);

	const items = context.getInputData();
	let indexes = [...items.keys()];
	if (!cellsDecide) indexes = spread(indexes);
	else if (references.some(({ source }) => source.item !== 'own')) {
		indexes = spread(indexes, PAIRED_SAMPLE_SIZE);
	}

	// Rows with the same cells give the same value, so one of them is evaluated.
	const firstCells = cellsOf(0);
	const rowByCells = new Map<unknown, number>();
	for (const itemIndex of indexes.slice(1)) {
		const cells = cellsOf(itemIndex);
		if (cellsDecide && isDeepStrictEqual(cells, firstCells)) continue;
		if (isBlank(items[itemIndex]!.json)) continue;
		const key = cellsDecide ? toText(cells) : itemIndex;
		if (!rowByCells.has(key)) rowByCells.set(key, itemIndex);
	}

	const parameter = rowParameter(context, name, '');
	const first = parameter.text(0);
	for (const itemIndex of spread([...rowByCells.values()])) {
		const other = parameter.text(itemIndex);
		if (other !== first) return { itemIndex, first, other };
	}
	return undefined;
}
