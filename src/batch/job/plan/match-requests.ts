import { DAY } from '../../contract';
import { findEarlierRequests, readJobs, ROWS_PER_QUERY } from '../../store';
import type { EarlierRequest, Sql } from '../../store';
import { findDeliveries, isAttended, isLive, parseJob } from '../state';
import type { BatchContext, JobOrigin, ResolvedOptions } from '../state';

const UNDELIVERED_REUSE = 7 * DAY;

/** Long enough that an hourly workflow does not buy the same unusable answer every hour. */
const BILLED_FAILURE_REUSE = DAY;

/** The earlier request that a row takes, null if another execution will deliver it, or nothing. */
export type Match = number | null | undefined;

interface JobFacts {
	running: boolean;
	/** If its rows were delivered, when it ended: it handed over no answer that came later. */
	deliveredUpTo: number | null;
	willDeliver: boolean;
}

/** The safe guess about a job that appeared a moment ago: it leads to waiting, not to buying. */
const UNKNOWN_JOB: JobFacts = { running: true, deliveredUpTo: null, willDeliver: false };

/** Gives the function that decides, row by row, whether an earlier request serves. */
export function createMatcher(context: BatchContext, options: ResolvedOptions, origin: JobOrigin) {
	const facts = new Map<number, JobFacts>();

	/** Outside a transaction it also asks what became of the executions behind earlier jobs. */
	async function match(sql: Sql, keys: readonly (string | null)[]) {
		const matches = new Array<Match>(keys.length);
		// 1 if the row costs nothing: an earlier request that was never sent still does.
		const isFree = new Uint8Array(keys.length);
		if (options.reuse === 'never') return { matches, isFree };
		for (let first = 0; first < keys.length; first += ROWS_PER_QUERY) {
			const found = await findEarlierRequests(sql, keys.slice(first, first + ROWS_PER_QUERY));
			const now = context.clock.now();
			for (const [jobList, requests] of Map.groupBy(found, ({ jobs }) => jobs)) {
				const seqs = jobList?.split(',').map(Number) ?? [];
				if (sql === context.store) await learnAbout(seqs);
				const jobs = seqs.map((seq) => facts.get(seq) ?? UNKNOWN_JOB);
				const leftOut = jobs.some((job) => job.willDeliver);
				for (const request of requests) {
					if (origin.isTest && request.batch !== null) continue;
					if (!leftOut && !serves(request, jobs, now)) continue;
					const isUnsent =
						request.batch === null && (request.status === null || request.retry === 'free');
					matches[first + request.position] = leftOut ? null : request.id;
					isFree[first + request.position] = Number(leftOut || !isUnsent);
				}
			}
		}
		return { matches, isFree };
	}

	function serves(earlier: EarlierRequest, jobs: JobFacts[], now: number): boolean {
		const { reuse, retryInvalid, maxAttempts } = options;
		if (earlier.batch !== null || earlier.status === null) return true;
		const endedAt = earlier.endedAt ?? now;
		const age = now - endedAt;
		const running = jobs.some((job) => job.running);
		if (earlier.status === 'success') {
			if (reuse === 'always' || origin.rerun) return true;
			const delivered = jobs.some((job) => endedAt <= (job.deliveredUpTo ?? -Infinity));
			return age < UNDELIVERED_REUSE && !delivered;
		}
		if (earlier.retry === 'billed' && !retryInvalid) return age < BILLED_FAILURE_REUSE;
		// Its job may be about to try it again: share that attempt, or both would pay for one.
		return running && earlier.retry !== null && earlier.attempts < maxAttempts;
	}

	async function learnAbout(seqs: number[]): Promise<void> {
		const unknown = seqs.filter((seq) => !facts.has(seq));
		if (unknown.length === 0) return;
		const jobs = (await readJobs(context.store, unknown)).map(parseJob);
		const skips = options.inFlight === 'skip';
		// Asking about an execution is slow, so it is done only where the answer can matter.
		const matters = skips || (options.reuse === 'unfinished' && !origin.rerun);
		const { delivered, delivering } = await findDeliveries(context, matters ? jobs : []);
		for (const job of jobs) {
			// An execution cannot leave rows to itself: a loop may meet the same row twice.
			const isOther = job.execution_id !== origin.executionId;
			facts.set(job.seq, {
				running: job.state === 'in_progress',
				deliveredUpTo: delivered.has(job.seq) ? job.ended_at : null,
				willDeliver:
					skips &&
					isOther &&
					isAttended(context, job) &&
					(delivering.has(job.seq) || (await isLive(context, job))),
			});
		}
	}

	return match;
}
