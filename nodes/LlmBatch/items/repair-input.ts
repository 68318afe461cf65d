import type { INodeExecutionData } from 'n8n-workflow';

import { readSubmittedData, type BatchContext } from '../../../src/batch';
import type { StoredItem } from './input-rows';

const isDamaged = ({ json }: INodeExecutionData) => JSON.stringify(json).includes('\ufffd');

/**
 * n8n reloads a large execution in slices, and damages an emoji that lies across two. Such rows get
 * their fields back from the job's copy. That is done in place, so that it also holds for the
 * earlier node's items, which `$('Node').item` and the error output read.
 */
export async function repairInput(
	context: BatchContext,
	jobId: string,
	items: INodeExecutionData[],
) {
	if (!items.some(isDamaged)) return;
	let index = 0;
	for await (const page of readSubmittedData(context, jobId)) {
		for (const [json] of page as StoredItem[]) {
			const item = items[index++]!;
			if (!isDamaged(item)) continue;
			for (const name of Object.keys(item.json)) delete item.json[name];
			Object.defineProperties(item.json, Object.getOwnPropertyDescriptors(json));
		}
	}
}
