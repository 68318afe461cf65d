import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { estimateJob, type BatchContext } from '../../../src/batch';
import { readJobInput } from '../items/job-input';
import { addHint } from '../runtime/hints';
import { hintAtTest } from './start-job';

export async function estimate(
	node: IExecuteFunctions,
	context: BatchContext,
): Promise<INodeExecutionData[]> {
	const input = await readJobInput(node, context.adapter);
	const result = await estimateJob(context, input);
	if (result.estimatedCostUsd === null) {
		const hint =
			"This model's price is not known. Set 'Input Price per Million Tokens' and 'Output Price per Million Tokens' to get a cost.";
		addHint(node, hint);
	}
	if (input.origin.testRows) hintAtTest(node, result.sendCount + result.reusedCount);
	if (result.refusal)
		addHint(node, `Run Batch would refuse these rows. ${result.refusal}`, 'warning');
	return [{ json: { ...result }, pairedItem: node.getInputData().map((_, item) => ({ item })) }];
}
