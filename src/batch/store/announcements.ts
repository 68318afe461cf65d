import { visibleJobs, type Viewer } from './jobs';
import type { Sql } from './store';
import type { Tables } from './tables';

/**
 * The jobs left running that this listener has not announced. A new listener does not replay jobs
 * that had ended and been collected before it first listened.
 */
export async function unannouncedJobs(sql: Sql, listener: string, viewer: Viewer, now: number) {
	await sql.db
		.insertInto('listeners')
		.values({ key: listener, since: now })
		.onConflict((conflict) => conflict.doNothing())
		.execute();
	return visibleJobs(sql, viewer)
		.where('detached', '=', 1)
		.where(({ eb, and, or, not, exists, selectFrom }) => {
			const announcements = selectFrom('announcements')
				.select('job')
				.whereRef('job', '=', 'jobs.seq')
				.where('listener', '=', listener);
			const receipts = selectFrom('receipts').select('job').whereRef('job', '=', 'jobs.seq');
			const since = selectFrom('listeners').select('since').where('key', '=', listener);
			return and([
				not(exists(announcements.where('claimed_until', 'is', null))),
				or([
					eb('ended_at', 'is', null),
					eb('ended_at', '>=', since),
					exists(announcements),
					and([eb('delivered', '=', 0), not(exists(receipts))]),
				]),
			]);
		})
		.orderBy('seq')
		.execute();
}

type Claim = Omit<Tables['announcements'], 'claimed_until'>;

/** False if the job has been announced, or another process is announcing it. */
export async function claimAnnouncement({ db }: Sql, claim: Claim, now: number, until: number) {
	const claimed = await db
		.insertInto('announcements')
		.values({ ...claim, claimed_until: until })
		.onConflict((conflict) =>
			conflict
				.columns(['job', 'listener'])
				.doUpdateSet({ claimed_until: until })
				.where('announcements.claimed_until', '<', now),
		)
		.returning('job')
		.executeTakeFirst();
	return claimed !== undefined;
}

/** Extends a claim, or with null records that the job has been announced. */
export async function updateAnnouncement({ db }: Sql, claim: Claim, until: number | null) {
	await db
		.updateTable('announcements')
		.set({ claimed_until: until })
		.where((eb) => eb.and(claim))
		.where('claimed_until', 'is not', null)
		.execute();
}
