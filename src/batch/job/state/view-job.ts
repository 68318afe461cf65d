import { readJobBatches } from '../../store/batches';
import { updateJob } from '../../store/jobs';
import { countRows } from '../../store/links';
import { ROW_STATUSES, type BatchRecord, type RowProgress } from '../../store/tables';
import type { BatchContext } from './context';
import { openJob, statusRulesOf, type Job } from './job';

export type RowCounts = Record<RowProgress, number>;

interface Tally {
	/** The scope's version and the job's status rules when it was counted. */
	basis: string;
	counts: RowCounts;
	/** Rows by the batch that holds them now. */
	pending: [batch: number, rows: number][];
	/** Rows answered at another job's expense, and the vendor's batches that did so. */
	reusedCount: number;
	reusedBatchIds: string[];
}

/** A job as it stands. */
export interface JobView extends Omit<Tally, 'basis' | 'pending'> {
	job: Job;
	pending: Map<number, number>;
	/** The batches it paid for, and those of other jobs that hold its rows. */
	batches: BatchRecord[];
}

export function emptyCounts(): RowCounts {
	const statuses = [...ROW_STATUSES, 'unsent', 'pending'];
	return Object.fromEntries(statuses.map((status) => [status, 0])) as RowCounts;
}

export const isUnsettled = ({ state }: BatchRecord) => state === 'intent' || state === 'open';

/** Rows are counted again only after a change, so a check costs the same at any job size. */
export async function viewJob(context: BatchContext, jobId: string): Promise<JobView> {
	const { store } = context;
	const job = await openJob(context, jobId);
	const version = await store.version(job.scope);
	const rules = statusRulesOf(job);
	const basis = JSON.stringify([version, rules]);
	let tally = JSON.parse(job.tally ?? 'null') as Tally | null;
	// Ending a job changes no row that already had its outcome.
	const wasFinal =
		tally?.basis === JSON.stringify([version, { ...rules, ended: false }]) &&
		tally.counts.unsent + tally.counts.pending === 0;
	if (!tally || (tally.basis !== basis && !wasFinal)) {
		tally = { basis, ...(await countJob(context, job)) };
		await updateJob(store, job.seq, { tally: JSON.stringify(tally) });
	}
	const pending = new Map(tally.pending);
	const batches = await readJobBatches(store, job.seq, [...pending.keys()]);
	return { ...tally, job, pending, batches };
}

async function countJob({ store }: BatchContext, job: Job): Promise<Omit<Tally, 'basis'>> {
	const counts = emptyCounts();
	const pending = new Map<number, number>();
	const reusedBatchIds = new Set<string>();
	let reusedCount = 0;
	for (const group of await countRows(store, statusRulesOf(job))) {
		const { progress, batch, answeredFor, vendorId, count } = group;
		counts[progress] += count;
		if (progress === 'pending' && batch !== null) {
			pending.set(batch, (pending.get(batch) ?? 0) + count);
		} else if (progress !== 'unsent' && answeredFor !== null && answeredFor !== job.seq) {
			reusedCount += count;
			if (vendorId) reusedBatchIds.add(vendorId);
		}
	}
	return { counts, pending: [...pending], reusedCount, reusedBatchIds: [...reusedBatchIds] };
}
