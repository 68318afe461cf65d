import { DAY } from '../../contract';
import { findEarlierRequests, readJobs, ROWS_PER_QUERY } from '../../store';
import type { EarlierRequest, Sql } from '../../store';
import { findDeliveries, isAttended, isLive, parseJob } from '../state';
import type { BatchContext, JobOrigin, ResolvedOptions } from '../state';

const UNDELIVERED_REUSE = 7 * DAY;

/** Long enough that an hourly workflow does not buy the same unusable answer every hour. */
const BILLED_FAILURE_REUSE = DAY;

/** Another live execution will deliver this row. */
export const LEFT_OUT = -1;

export interface Matches {
	/** For each row: the id of the earlier request it takes, `LEFT_OUT`, or nothing for a new one. */
	ids: (number | undefined)[];
	/** For each row, 1 if it costs nothing: an earlier request that was never sent still does. */
	isFree: Uint8Array;
}

interface JobFacts {
	running: boolean;
	/** If its rows were delivered, when it ended: it handed over no answer that came later. */
	deliveredUpTo: number | null;
	willDeliver: boolean;
}

/** The safe guess about a job that appeared a moment ago: it leads to waiting, not to buying. */
const UNKNOWN_JOB: JobFacts = { running: true, deliveredUpTo: null, willDeliver: false };

/** Decides, row by row, whether an earlier request serves. */
export class ReuseMatcher {
	private readonly facts = new Map<number, JobFacts>();

	constructor(
		private readonly context: BatchContext,
		private readonly options: ResolvedOptions,
		private readonly origin: JobOrigin,
	) {}

	/** Outside a transaction it also asks what became of the executions behind earlier jobs. */
	async match(sql: Sql, keys: readonly (string | null)[]): Promise<Matches> {
		const matches: Matches = {
			ids: new Array<undefined>(keys.length),
			isFree: new Uint8Array(keys.length),
		};
		if (this.options.reuse === 'never') return matches;
		for (let first = 0; first < keys.length; first += ROWS_PER_QUERY) {
			const found = await findEarlierRequests(sql, keys.slice(first, first + ROWS_PER_QUERY));
			const now = this.context.clock.now();
			for (const [jobList, requests] of Map.groupBy(found, ({ jobs }) => jobs)) {
				const seqs = jobList?.split(',').map(Number) ?? [];
				if (sql === this.context.store) await this.learnAbout(seqs);
				const jobs = seqs.map((seq) => this.facts.get(seq) ?? UNKNOWN_JOB);
				const leftOut = jobs.some((job) => job.willDeliver);
				for (const request of requests) {
					if (this.origin.isTest && request.batch !== null) continue;
					if (!leftOut && !this.serves(request, jobs, now)) continue;
					const isUnsent =
						request.batch === null && (request.status === null || request.retry === 'free');
					matches.ids[first + request.position] = leftOut ? LEFT_OUT : request.id;
					matches.isFree[first + request.position] = Number(leftOut || !isUnsent);
				}
			}
		}
		return matches;
	}

	private serves(earlier: EarlierRequest, jobs: JobFacts[], now: number): boolean {
		const { reuse, retryInvalid, maxAttempts } = this.options;
		if (earlier.batch !== null || earlier.status === null) return true;
		const endedAt = earlier.endedAt ?? now;
		const age = now - endedAt;
		const running = jobs.some((job) => job.running);
		if (earlier.status === 'success') {
			if (reuse === 'always' || this.origin.rerun) return true;
			const delivered = jobs.some((job) => endedAt <= (job.deliveredUpTo ?? -Infinity));
			return age < UNDELIVERED_REUSE && !delivered;
		}
		if (earlier.retry === 'billed' && !retryInvalid) return age < BILLED_FAILURE_REUSE;
		// Its job may be about to try it again: share that attempt, or both would pay for one.
		return running && earlier.retry !== null && earlier.attempts < maxAttempts;
	}

	private async learnAbout(seqs: number[]): Promise<void> {
		const { context, options } = this;
		const unknown = seqs.filter((seq) => !this.facts.has(seq));
		if (unknown.length === 0) return;
		const jobs = (await readJobs(context.store, unknown)).map(parseJob);
		const skips = options.inFlight === 'skip';
		// Asking about an execution is slow, so it is done only where the answer can matter.
		const matters = skips || (options.reuse === 'unfinished' && !this.origin.rerun);
		const { delivered, delivering } = await findDeliveries(context, matters ? jobs : []);
		for (const job of jobs) {
			// An execution cannot leave rows to itself: a loop may meet the same row twice.
			const isOther = job.execution_id !== this.origin.executionId;
			this.facts.set(job.seq, {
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
}
