import type { ILoadOptionsFunctions, INodeListSearchResult } from 'n8n-workflow';

import { listJobs } from '../../../src/batch/job/manage';
import { progressOf } from '../items/job-item';
import { toNodeError } from '../runtime/errors';
import { openAdapter, withSession, type Connection } from '../runtime/session';

const connectionOf = (node: ILoadOptionsFunctions): Connection => ({
	provider: node.getCurrentNodeParameter('provider') as string,
	store: node.getCurrentNodeParameter('store') as Connection['store'],
});

export async function searchModels(
	node: ILoadOptionsFunctions,
	filter = '',
): Promise<INodeListSearchResult> {
	const kind = node.getCurrentNodeParameter('outputType') === 'embedding' ? 'embedding' : 'text';
	try {
		const { adapter } = await openAdapter(node, connectionOf(node).provider);
		const models = await adapter.listModels(kind).finally(() => adapter.close());
		const results = models
			.filter(({ id, displayName }) =>
				`${id} ${displayName}`.toLowerCase().includes(filter.toLowerCase()),
			)
			.map(({ id, displayName }) => ({ name: displayName, value: id }));
		return { results };
	} catch (error) {
		throw toNodeError(node.getNode(), error);
	}
}

/** This workflow's jobs that match the search, and the jobs of the channel that it names. */
export async function searchJobs(
	node: ILoadOptionsFunctions,
	filter = '',
): Promise<INodeListSearchResult> {
	const workflowId = node.getCurrentNodeParameter('pickerWorkflowId') as string | undefined;
	const jobs = await withSession(node, connectionOf(node), async (batch) => {
		const audience = { workflowId: workflowId ?? '' };
		const inChannel = filter ? await listJobs(batch, { ...audience, channel: filter }) : [];
		const own = inChannel.length > 0 ? [] : await listJobs(batch, audience);
		return [...inChannel, ...own.filter((job) => `${job.jobId} ${job.model}`.includes(filter))];
	}).catch((error: unknown) => {
		throw toNodeError(node.getNode(), error);
	});
	return {
		results: jobs.map((job) => ({
			name: `${job.submittedAt?.slice(0, 16).replace('T', ' ')} UTC, ${progressOf(job)}`,
			value: job.jobId,
			description: job.model ?? undefined,
		})),
	};
}
