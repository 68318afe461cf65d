import { ExecutionCancelledError } from 'n8n-workflow';
import type { IRun, ITriggerFunctions, ITriggerResponse } from 'n8n-workflow';

import { cleanUp, HOUR, isTransient, listenOnce, recordDelivery, SECOND } from '../../../src/batch';
import type { BatchContext, JobPauses, JobSummary, Listener } from '../../../src/batch';
import { explain, toNodeError } from '../runtime/errors';
import { assertSupported } from '../runtime/n8n-version';
import { withSession } from '../runtime/session';
import { failedFiring, packFiring, type Firing } from './firing';
import { firingsOf } from './job-firings';
import { readTriggerSettings } from './settings';

export async function listen(node: ITriggerFunctions): Promise<ITriggerResponse> {
	try {
		assertSupported();
		const follower = new JobFollower(node);
		// A wrong credential or store fails the publishing. At n8n's start the store may only be late,
		// and n8n soon gives up on a trigger that fails.
		const isStartUp = ['init', 'leadershipChange'].includes(node.getActivationMode());
		if (!isStartUp) await follower.session(() => Promise.resolve());
		follower.start();
		return { closeFunction: () => Promise.resolve(follower.stop()) };
	} catch (error) {
		throw toNodeError(node.getNode(), error);
	}
}

/** An execution that was stopped, or timed out, has had its job. Announcing it again would undo that. */
function ignoreStop(error: unknown): undefined {
	if (!(error instanceof ExecutionCancelledError) || error.reason === 'shutdown') throw error;
}

class JobFollower {
	private readonly stopped = new AbortController();
	private readonly startedAt = Date.now();
	private readonly busy = new Set<string>();
	private readonly pauses: JobPauses = new Map();
	private readonly reported = new Set<string>();
	private readonly settings;
	private timer?: NodeJS.Timeout;
	private nextCleanUpAt = 0;

	constructor(private readonly node: ITriggerFunctions) {
		this.settings = readTriggerSettings(node);
	}

	/** The credential is read anew each time, so a replaced key is picked up. */
	session(work: (context: BatchContext) => Promise<void>): Promise<void> {
		return withSession(this.node, work, this.stopped.signal);
	}

	start(): void {
		const round = () =>
			void this.session((context) => this.poll(context)).catch((error) => this.report(error));
		this.timer = setInterval(round, this.settings.pollSeconds * SECOND);
		round();
	}

	stop(): void {
		clearInterval(this.timer);
		this.stopped.abort();
	}

	private async poll(context: BatchContext): Promise<void> {
		const { audience, rowOptions, pollSeconds } = this.settings;
		const { id, name } = this.node.getNode();
		const listener: Listener = {
			...audience,
			key: `${audience.workflowId}/${id || name}`,
			startedAt: this.startedAt,
			intervalMs: pollSeconds * SECOND,
			settings: [rowOptions?.includeInputFields, rowOptions?.inputFields],
			announce: (job) => this.announce(context, job),
			onFault: (jobId, error) => this.report(error, jobId),
			onStrayJobs: () => this.reportStrayJobs(),
		};
		await listenOnce(context, listener, this.busy, this.pauses);
		if (Date.now() < this.nextCleanUpAt) return;
		this.nextCleanUpAt = Date.now() + HOUR;
		await cleanUp(context, Infinity);
	}

	/** Resolves when the execution has ended or parked. */
	private async fire(firing: Firing): Promise<IRun | undefined> {
		this.stopped.signal.throwIfAborted();
		const done = this.node.helpers.createDeferredPromise<IRun>();
		this.node.emit(packFiring(firing), undefined, done);
		return await done.promise.catch(ignoreStop);
	}

	private async announce(context: BatchContext, job: JobSummary) {
		const { rowOptions } = this.settings;
		let isDelivered = rowOptions !== undefined;
		for await (const firing of firingsOf(context, job, rowOptions)) {
			const run = await this.fire(firing);
			// Where the job itself is sound, the fault is in this trigger's settings.
			if (firing.failure) return job.failure ? undefined : 'refused';
			// n8n does not tell how an execution ends once it has parked.
			isDelivered &&= run?.status === 'success' || run?.status === 'waiting';
		}
		if (isDelivered) await recordDelivery(context, job.jobId);
		return undefined;
	}

	/** The jobs may be someone else's, so nothing is said about them. */
	private async reportStrayJobs(): Promise<void> {
		await this.fire(
			failedFiring({
				message: `Jobs of ${this.settings.followed} were submitted with another provider, credential or base URL than this trigger has, and no trigger follows them`,
				remedy:
					"Select the credential that Submit Batch uses and publish the workflow again, and the trigger takes them. If they are not meant for this trigger, give its own jobs a 'Channel' that nothing else uses.",
			}),
		);
	}

	/** A lasting fault shows once as a failed execution, which also runs the error workflow. */
	private report(error: unknown, jobId?: string): void {
		if (this.stopped.signal.aborted) return;
		const message = `${jobId ? `Job ${jobId} is held up. ` : ''}${explain(error)}`;
		this.node.logger.warn(`LLM Batch Trigger: ${message}`);
		if (isTransient(error) || this.reported.has(message)) return;
		this.reported.add(message);
		this.node.emit(packFiring(failedFiring({ message, remedy: 'The trigger keeps trying.' })));
	}
}
