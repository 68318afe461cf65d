// Testing the trigger in the editor. The published workflow still gets the job that is shown.
import { ManualExecutionCancelledError, type IExecuteFunctions } from 'n8n-workflow';

import { listJobs, openJob, waitForJobs } from '../../../src/batch';
import type { BatchContext, JobSummary, WaitState } from '../../../src/batch';
import { showProgress } from '../items/job-item';
import { OutcomeError, toNodeError } from '../runtime/errors';
import { addHint } from '../runtime/hints';
import { assertSupported } from '../runtime/n8n-version';
import { withSession } from '../runtime/session';
import { showFiring } from './firing';
import { firingsOf } from './job-firings';
import { readTriggerSettings, type TriggerSettings } from './settings';

/** In the editor a person is watching. */
const POLL_SECONDS = 5;

export async function showSample(node: IExecuteFunctions) {
	try {
		assertSupported();
		const settings = readTriggerSettings(node);
		return await withSession(node, async (context) => {
			const job = await findSample(node, context, settings);
			for await (const firing of firingsOf(context, job, settings.rowOptions)) {
				return showFiring(node, firing);
			}
			return [[]];
		});
	} catch (error) {
		// With any other error, n8n would report a stopped execution as failed.
		const isStopped = node.getExecutionCancelSignal()?.aborted;
		if (isStopped) throw new ManualExecutionCancelledError(node.getExecutionId());
		throw toNodeError(node.getNode(), error);
	}
}

/** The newest job that has ended. If none has, it waits for the newest that Submit left running. */
async function findSample(
	node: IExecuteFunctions,
	context: BatchContext,
	{ audience, followed }: TriggerSettings,
): Promise<JobSummary> {
	const [ended] = await listJobs(context, {
		...audience,
		status: 'ended',
		limit: 1,
		refresh: true,
	});
	const running = await listJobs(context, { ...audience, status: 'in_progress' });
	if (ended) {
		if (running.some(({ submittedAt }) => submittedAt! >= ended.submittedAt!)) {
			addHint(node, `This is the earlier job ${ended.jobId}. A newer one has not ended yet.`);
		}
		return ended;
	}
	for (const { jobId } of running) {
		if (!(await openJob(context, jobId)).detached) continue;
		const onCheck = ({ jobs }: WaitState) => showProgress(node, jobs);
		const options = { maySpend: true, pollSeconds: POLL_SECONDS, onCheck };
		return (await waitForJobs(context, [jobId], options)).jobs[0]!;
	}
	throw new OutcomeError(
		`There is no job of ${followed} to show yet`,
		"Run Submit Batch first, with the same 'Provider', credential, 'Job Store' and 'Channel'. With 'Test Rows' its job ends at once.",
	);
}
