import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { withBatchIds } from '../items/job-item';
import { failedItem, type OnError } from '../items/row-item';
import { explain } from './errors';

export function readOnError(node: IExecuteFunctions): OnError {
	if (node.getNode().onError === 'continueErrorOutput') return 'errorOutput';
	return node.continueOnFail() ? 'continue' : 'stop';
}

/** Runs `work` for each job item. Under "Continue", one that fails leaves the others alone. */
export async function forEachJobItem(
	node: IExecuteFunctions,
	work: (input: INodeExecutionData, index: number) => Promise<INodeExecutionData[]>,
): Promise<INodeExecutionData[]> {
	const onError = readOnError(node);
	const outputs: INodeExecutionData[][] = [];
	for (const [index, input] of node.getInputData().entries()) {
		try {
			outputs.push(await work(input, index));
		} catch (thrown) {
			const error = withBatchIds(thrown, [input.json]);
			if (onError === 'stop' || node.getExecutionCancelSignal()?.aborted) throw error;
			outputs.push([failedItem(input, index, explain(error), onError)]);
		}
	}
	return outputs.flat();
}
