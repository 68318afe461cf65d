import { randomUUID } from 'node:crypto';

import { ExecutionCancelledError, NodeOperationError } from 'n8n-workflow';
import type { IDataObject, IRun, ITriggerFunctions, ITriggerResponse } from 'n8n-workflow';

import {
	cleanUp,
	HOUR,
	isTransient,
	listenOnce,
	listJobs,
	parseFields,
	recordDelivery,
	SECOND,
	type BatchContext,
	type JobPauses,
	type JobSummary,
	type Listener,
} from '../../../src/batch';
import { resultItems } from '../items/result-items';
import { parseRowOptions } from '../items/row-shape';
import { inParts } from '../items/size-limit';
import { pollSecondsField } from '../parking/wait-settings';
import { explain, toNodeError } from '../runtime/errors';
import { assertSupported } from '../runtime/n8n-version';
import { withSession } from '../runtime/session';
import { toText } from '../templates/to-text';

/** In the editor a person is watching. */
const EDITOR_POLL_SECONDS = 5;

/** The share of an execution that a job's rows may fill, which leaves room for the nodes after. */
const ROW_SHARE = 0.25;

export async function listen(node: ITriggerFunctions): Promise<ITriggerResponse> {
	try {
		assertSupported();
		const follower = new JobFollower(node);
		// A wrong credential or store fails the publishing. At n8n's start the store may only be late,
		// and n8n soon gives up on a trigger that fails.
		const isStartUp = ['init', 'leadershipChange'].includes(node.getActivationMode());
		if (!isStartUp) await follower.session(() => Promise.resolve());
		const closeFunction = () => Promise.resolve(follower.stop());
		if (node.getMode() === 'manual') {
			return { closeFunction, manualTriggerFunction: () => follower.showSample() };
		}
		follower.start();
		return { closeFunction };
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
	private readonly busy = new Set<string>();
	private readonly pauses: JobPauses = new Map();
	private readonly reported = new Set<string>();
	private readonly audience;
	private readonly rowOptions;
	private readonly pollSeconds;
	private timer?: NodeJS.Timeout;
	private nextCleanUpAt = 0;

	constructor(private readonly node: ITriggerFunctions) {
		const options = node.getNodeParameter('options', {}) as IDataObject;
		const channel = toText(node.getNodeParameter('channel', '')).trim();
		this.audience = { workflowId: node.getWorkflow().id ?? '', channel };
		this.rowOptions =
			node.getNodeParameter('emit') === 'rows' ? parseRowOptions(options) : undefined;
		this.pollSeconds = parseFields(pollSecondsField, options.pollSeconds) ?? 60;
	}

	/** The credential is read anew each time, so a replaced key is picked up. */
	session(work: (context: BatchContext) => Promise<void>): Promise<void> {
		return withSession(this.node, work, this.stopped.signal);
	}

	start(): void {
		const { id, name } = this.node.getNode();
		const key = `${this.audience.workflowId}/${id || name}`;
		this.poll(key, this.pollSeconds, (context, job) => this.announce(context, job));
	}

	stop(): void {
		clearInterval(this.timer);
		this.stopped.abort();
	}

	/** Shows the newest ended job, or the next one to end. The published workflow still gets it. */
	showSample(): Promise<void> {
		const show = async (context: BatchContext, job: JobSummary) => {
			for await (const { items } of this.partsOf(context, job)) {
				this.node.emit([items]);
				break;
			}
			this.stop();
		};
		return this.session(async (context) => {
			const [newest] = await listJobs(context, { ...this.audience, status: 'ended', limit: 1 });
			if (newest) await show(context, newest);
			else this.poll(randomUUID(), EDITOR_POLL_SECONDS, show);
		});
	}

	private poll(
		key: string,
		seconds: number,
		announce: (context: BatchContext, job: JobSummary) => Promise<void>,
	): void {
		const round = () =>
			void this.session(async (context) => {
				const listener: Listener = {
					...this.audience,
					key,
					announce: (job) => announce(context, job),
					onFault: (jobId, error) => this.report(error, jobId),
				};
				await listenOnce(context, listener, this.busy, this.pauses);
				if (Date.now() < this.nextCleanUpAt) return;
				this.nextCleanUpAt = Date.now() + HOUR;
				await cleanUp(context, Infinity);
			}).catch((error: unknown) => this.report(error));
		this.timer = setInterval(round, seconds * SECOND);
		round();
	}

	/** Resolves when each part's execution has ended or parked, so a crash before that repeats them. */
	private async announce(context: BatchContext, job: JobSummary): Promise<void> {
		let isDelivered = this.rowOptions !== undefined;
		for await (const { items } of this.partsOf(context, job)) {
			if (items.length === 0) return;
			this.stopped.signal.throwIfAborted();
			const done = this.node.helpers.createDeferredPromise<IRun>();
			this.node.emit([items], undefined, done);
			const run = await done.promise.catch(ignoreStop);
			isDelivered &&= run?.status === 'success';
		}
		if (isDelivered) await recordDelivery(context, job.jobId);
	}

	private partsOf(context: BatchContext, job: JobSummary) {
		if (!this.rowOptions) return [{ items: [{ json: { ...job } }] }];
		const delivery = { options: this.rowOptions, withBinaries: false, pairedItem: () => undefined };
		return inParts(resultItems(context, job, { ...delivery, onError: 'continue' }), ROW_SHARE);
	}

	/** A lasting fault shows once as a failed execution, which also runs the error workflow. */
	private report(error: unknown, jobId?: string): void {
		if (this.stopped.signal.aborted) return;
		const message = `${jobId ? `Job ${jobId} is held up. ` : ''}${explain(error)}`;
		this.node.logger.warn(`LLM Batch Trigger: ${message}`);
		if (isTransient(error) || this.reported.has(message)) return;
		this.reported.add(message);
		// n8n 1.x has only the log for this.
		this.node.saveFailedExecution?.(new NodeOperationError(this.node.getNode(), message));
	}
}
