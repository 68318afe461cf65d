// The one rule for when an ended job has failed as a whole, and its rows are not just data.
import { readAnswers } from '../../store/chunks';
import { readRowPage, type countRows } from '../../store/links';
import type { RowStatus, Sql } from '../../store';
import { statusRulesOf, tierAt, type Job } from './job';
import { parseAnswers, unpackAnswer } from './stored-answer';

/** One or two rows may fail for reasons of their own. More, and none answered, is no coincidence. */
export const COMMON_FROM_ROWS = 3;

const FAILED: RowStatus[] = ['error', 'invalid_output', 'expired', 'cancelled', 'missing'];

/** The commonest reason is taken from this many failed rows. */
const REASONS_READ = 100;

type RowGroup = Awaited<ReturnType<typeof countRows>>[number];

export interface JobVerdict {
	/** False also where only trial rows, sent ahead of the batch, were answered. */
	hasAnswers: boolean;
	/** What failed the job as a whole. */
	failure: string | null;
}

export async function judgeJob(tx: Sql, job: Job, groups: RowGroup[]): Promise<JobVerdict> {
	const total = (rows: RowGroup[]) => rows.reduce((sum, { count }) => sum + count, 0);
	const answered = groups.filter(({ progress }) => progress === 'success');
	const failed = groups.filter(({ progress }) => progress !== 'success' && progress !== 'skipped');
	const areTrials =
		tierAt(job, job.ended_at!) === 'batch' &&
		answered.every(({ vendorId }) => vendorId === null) &&
		total(failed) > Math.max(total(answered), COMMON_FROM_ROWS - 1);
	const hasAnswers = answered.length > 0 && !areTrials;

	const isStopped = job.stop !== null && job.stop.reason !== 'cancelled';
	const isBlamed = failed.some(({ blame }) => blame === 'job');
	// A row with no request could not even be sent, as when its file is missing.
	const areOwn = failed.every(({ blame, requestCount }) => blame === 'row' || requestCount === 0);
	const isCommon = !hasAnswers && (total(failed) >= COMMON_FROM_ROWS || !areOwn);
	if (failed.length === 0 || !(isStopped || isBlamed || isCommon)) {
		return { hasAnswers, failure: null };
	}

	const rows = (count: number) => count.toLocaleString('en-US');
	const extent =
		answered.length === 0
			? 'No row was answered'
			: `${rows(total(failed))} of ${rows(total(groups))} rows got no answer`;
	const reason = job.stop?.message ?? (await commonestReason(tx, job, isBlamed));
	return { hasAnswers, failure: `${extent}. ${reason}` };
}

async function commonestReason(tx: Sql, job: Job, isBlamed: boolean): Promise<string> {
	const links = await readRowPage(tx, statusRulesOf(job), {
		...{ fromRow: 0, toRow: job.settings.rowCount, offset: 0, limit: REASONS_READ },
		...{ statuses: FAILED, blame: isBlamed ? 'job' : undefined },
	});
	const chunks = await readAnswers(tx, [...new Set(links.flatMap(({ answer }) => answer ?? []))]);
	const answers = new Map(chunks.map(({ id, body }) => [id, parseAnswers(body)]));
	const reasons = links.map(({ answer, requestId, reason, status }) => {
		const stored = answers.get(answer!)?.get(requestId!);
		return (stored ? unpackAnswer(stored).error : reason) ?? status;
	});
	const alike = [...Map.groupBy(reasons, (reason) => reason).values()];
	return alike.reduce((most, next) => (next.length > most.length ? next : most))[0]!;
}
