import type { ILoadOptionsFunctions, INodeListSearchResult } from 'n8n-workflow';

import { listJobs, shortJobId, type JobSummary } from '../../../src/batch';
import { progressOf } from '../items/job-item';
import { toNodeError } from '../runtime/errors';
import { openAdapter, withSession } from '../runtime/session';
import { toText } from '../templates/to-text';

const matches = (text: string, filter: string) => text.toLowerCase().includes(filter.toLowerCase());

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

/**
 * The jobs of the channel that the search names, or else this workflow's jobs that match it. The
 * workflow's id is only a claim, so its jobs are listed, and searched, by their short ids.
 */
export async function searchJobs(
	node: ILoadOptionsFunctions,
	filter = '',
): Promise<INodeListSearchResult> {
	const workflowId = toText(node.getCurrentNodeParameter('pickerWorkflowId'));
	const results = await withSession(node, async (context) => {
		const list = (channel?: string) => listJobs(context, { workflowId, channel, refresh: true });
		const inChannel = filter ? await list(filter) : [];
		if (inChannel.length > 0) return inChannel.map((job) => entryOf(job, job.jobId));
		const search = shortJobId(filter) ?? filter;
		return (await list())
			.map((job) => entryOf(job, shortJobId(job.jobId)!))
			.filter((entry) => matches(Object.values(entry).join(' '), search));
	}).catch((error: unknown) => {
		throw toNodeError(node.getNode(), error);
	});
	return { results };
}

function entryOf(job: JobSummary, value: string) {
	const submitted = job.submittedAt?.slice(0, 19).replace('T', ' ');
	// A notice may hold a whole id, so only the age is taken from it.
	const age = job.notice?.match(/^As of .*? UTC/)?.[0];
	const name = `${submitted} UTC, ${progressOf(job)}${age ? `. ${age}` : ''}`;
	return { name, value, description: job.model ?? undefined };
}
