import { HOUR, isTransient, MINUTE, SECOND } from '../contract';
import { claimAnnouncement, unannouncedJobs, updateAnnouncement, type Audience } from '../store';
import { startHeartbeat } from '../util';
import { advance } from './advance';
import type { BatchContext, JobSummary } from './state';

/** How long a listener that died while announcing a job keeps others from announcing it. */
const CLAIM = MINUTE;
const RENEW_EVERY = 15 * SECOND;

const FIRST_PAUSE = 2 * MINUTE;
const LONGEST_PAUSE = HOUR;

/** By job id: how long a job is left alone after a fault that waiting does not cure. */
export type JobPauses = Map<string, { ms: number; until: number }>;

export interface Listener extends Audience {
	/** Each listener is told of each job once. */
	key: string;
	/** The job counts as announced when this resolves. After a crash before that, it is again. */
	announce(job: JobSummary): Promise<void>;
	/** A job that cannot be advanced or announced now. It is tried again in a later round. */
	onFault(jobId: string, error: unknown): void;
}

/**
 * Advances the detached jobs that the listener may see, and announces those that have ended. Jobs
 * in `busy` are left to the round that is already at them, so that rounds may overlap. The caller
 * keeps `busy` and `pauses` from one round to the next.
 */
export async function listenOnce(
	context: BatchContext,
	listener: Listener,
	busy: Set<string>,
	pauses: JobPauses = new Map(),
) {
	const { store, clock, credentialKey } = context;
	const viewer = { credentialKey, workflowId: listener.workflowId, channel: listener.channel };
	const jobs = await unannouncedJobs(store, listener.key, viewer, clock.now());
	const announcements: Promise<void>[] = [];
	for (const { id, seq, state } of jobs) {
		if (busy.has(id) || context.signal?.aborted) continue;
		const pause = pauses.get(id);
		if (pause && state !== 'ended' && clock.now() < pause.until) continue;
		pauses.delete(id);
		busy.add(id);
		const ended = advanceFully(context, id).catch((error: unknown) => {
			// Each try may encode and upload the whole job.
			const ms = pause ? Math.min(2 * pause.ms, LONGEST_PAUSE) : FIRST_PAUSE;
			if (!isTransient(error)) pauses.set(id, { ms, until: clock.now() + ms });
			throw error;
		});
		const announced = ended
			.then((job) => job && announceOnce(seq, job))
			.catch((error: unknown) => listener.onFault(id, error))
			.finally(() => busy.delete(id));
		announcements.push(announced);
		// Jobs are advanced one at a time, but a slow announcement holds nothing up.
		await ended.catch(() => {});
	}
	await Promise.all(announcements);

	async function announceOnce(seq: number, job: JobSummary): Promise<void> {
		const claim = { listener: listener.key, job: seq };
		if (!(await claimAnnouncement(store, claim, clock.now(), clock.now() + CLAIM))) return;
		const renew = () => updateAnnouncement(store, claim, clock.now() + CLAIM);
		const stopRenewing = startHeartbeat(RENEW_EVERY, renew);
		try {
			await listener.announce(job);
		} finally {
			stopRenewing();
		}
		await updateAnnouncement(store, claim, null);
	}
}

async function advanceFully(context: BatchContext, jobId: string): Promise<JobSummary | undefined> {
	for (;;) {
		const { job, done, acted } = await advance(context, jobId, { maySpend: true });
		if (done) return job;
		if (!acted) return undefined;
	}
}
