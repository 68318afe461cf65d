import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { z } from 'zod/v4';

import { listJobs, numberField, parseFields, type BatchContext } from '../../../src/batch';
import { readOptions } from '../runtime/options';

const listFields = z.object({
	channel: z.coerce.string().trim().optional(),
	limit: numberField('Limit', { min: 1, whole: true }),
	jobStatus: z
		.enum(['in_progress', 'ended'], "'Job Status' must be in_progress or ended")
		.optional(),
});

/** Lists once, however many items arrive. */
export async function list(
	node: IExecuteFunctions,
	context: BatchContext,
): Promise<INodeExecutionData[]> {
	const names = Object.keys(listFields.shape).map((name) => ({ name }));
	const { jobStatus: status, ...options } = parseFields(listFields, readOptions(node, names));
	const workflowId = node.getWorkflow().id ?? '';
	const jobs = await listJobs(context, { ...options, status, workflowId, refresh: true });
	return jobs.map((job) => ({ json: { ...job }, pairedItem: { item: 0 } }));
}
