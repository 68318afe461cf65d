import type { ILoadOptionsFunctions, INodeListSearchResult } from 'n8n-workflow';

import { listJobs, type JobSummary } from '../../../src/batch';
import { progressOf } from '../items/job-item';
import { toNodeError } from '../runtime/errors';
import { openAdapter, withSession } from '../runtime/session';

const matches = (text: string, filter: string) => text.toLowerCase().includes(filter.toLowerCase());

const labelOf = (job: JobSummary) =>
	`${job.submittedAt?.slice(0, 19).replace('T', ' ')} UTC, ${progressOf(job)}`;

export async function searchModels(
	node: ILoadOptionsFunctions,
	filter = '',
): Promise<INodeListSearchResult> {
	const kind = node.getCurrentNodeParameter('outputType') === 'embedding' ? 'embedding' : 'text';
	try {
		const { adapter } = await openAdapter(node);
		const models = await adapter.listModels(kind).finally(() => adapter.close());
		const results = models
			.filter(({ id, displayName }) => matches(`${id} ${displayName}`, filter))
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
	const jobs = await withSession(node, async (context) => {
		const audience = { workflowId: workflowId ?? '' };
		const inChannel = filter ? await listJobs(context, { ...audience, channel: filter }) : [];
		if (inChannel.length > 0) return inChannel;
		const own = await listJobs(context, audience);
		return own.filter((job) => matches(`${job.jobId} ${job.model} ${labelOf(job)}`, filter));
	}).catch((error: unknown) => {
		throw toNodeError(node.getNode(), error);
	});
	return {
		results: jobs.map((job) => ({
			name: labelOf(job),
			value: job.jobId,
			description: job.model ?? undefined,
		})),
	};
}
