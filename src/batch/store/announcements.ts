import { jobsOf } from './jobs';
import { audienceOf, type Follower } from './listeners';
import type { Sql } from './store';

/** `settings` stands for all that decides whether the listener can take a job. */
type Claimant = Follower & { settings: string };

/** Jobs that were left running for someone to collect. A trial in the editor is not among them. */
const detachedJobs = (sql: Sql, follower: Follower) =>
	jobsOf(sql, follower).where('detached', '=', 1).where('from_editor', '=', 0);

/**
 * The jobs that this listener has yet to announce. Of those that had ended before `since`, it gets
 * only the ones that nobody had announced or collected.
 */
export function unannouncedJobs(sql: Sql, claimant: Claimant, since: number, now: number) {
	return detachedJobs(sql, claimant)
		.where('credential_key', '=', claimant.credentialKey)
		.where(({ eb, and, or, not, exists, selectFrom }) => {
			const claims = selectFrom('announcements').select('job').whereRef('job', '=', 'jobs.seq');
			const own = claims.where('listener', '=', claimant.key);
			const done = own
				.where('claimed_until', 'is', null)
				.where((eb) => eb('refused_with', 'is', null).or('refused_with', '=', claimant.settings));
			const takenEarlier = claims
				.where('claimed_at', '<', since)
				.where('refused_with', 'is', null)
				.where((eb) => eb('claimed_until', 'is', null).or('claimed_until', '>=', now));
			const receipts = selectFrom('receipts').select('job').whereRef('job', '=', 'jobs.seq');
			const uncollected = and([eb('delivered', '=', 0), not(exists(receipts))]);
			const interrupted = own.where('claimed_until', 'is not', null);
			return and([
				not(exists(done)),
				or([
					eb('ended_at', 'is', null),
					eb('ended_at', '>=', since),
					and([not(exists(takenEarlier)), or([uncollected, exists(interrupted)])]),
				]),
			]);
		})
		.orderBy('seq')
		.execute();
}

/**
 * A job of the listener's channel or workflow that it cannot open, and that nobody else follows,
 * waits for or has collected. Once it has refused one, it gets no more of that credential.
 */
export function findStrayJob(sql: Sql, claimant: Claimant, createdBy: number, liveAt: number) {
	const { db } = sql;
	const followed = db
		.selectFrom('listeners')
		.select('credential_key')
		.where('audience', '=', audienceOf(claimant))
		.where('live_until', '>', liveAt);
	const refused = db
		.selectFrom('announcements')
		.innerJoin('jobs as refused', 'refused.seq', 'announcements.job')
		.select('refused.credential_key')
		.where('listener', '=', claimant.key)
		.where('refused_with', '=', claimant.settings);
	const announced = db.selectFrom('announcements').select('job').where('refused_with', 'is', null);
	return detachedJobs(sql, claimant)
		.where('credential_key', '!=', claimant.credentialKey)
		.where('credential_key', 'not in', followed)
		.where('credential_key', 'not in', refused)
		.where('created_at', '<=', createdBy)
		.where('awaited', '=', 0)
		.where('delivered', '=', 0)
		.where('stop', 'is', null)
		.where('seq', 'not in', announced.where('claimed_until', 'is', null))
		.where('seq', 'not in', db.selectFrom('receipts').select('job'))
		.orderBy('seq', 'desc')
		.limit(1)
		.executeTakeFirst();
}

export interface Claim {
	listener: string;
	job: number;
	settings: string;
}

/** False if the listener is done with the job, or another process is announcing it. */
export async function claimAnnouncement({ db }: Sql, claim: Claim, now: number, until: number) {
	const { listener, job, settings } = claim;
	const claiming = { claimed_at: now, claimed_until: until, refused_with: null };
	const claimed = await db
		.insertInto('announcements')
		.values({ listener, job, ...claiming })
		.onConflict((conflict) =>
			conflict
				.columns(['job', 'listener'])
				.doUpdateSet(claiming)
				.where((eb) =>
					eb('announcements.claimed_until', '<', now).or(
						'announcements.refused_with',
						'!=',
						settings,
					),
				),
		)
		.returning('job')
		.executeTakeFirst();
	return claimed !== undefined;
}

const openClaim = ({ db }: Sql, { listener, job }: Claim) =>
	db
		.updateTable('announcements')
		.where((eb) => eb.and({ listener, job }))
		.where('claimed_until', 'is not', null);

export async function renewClaim(sql: Sql, claim: Claim, until: number): Promise<void> {
	await openClaim(sql, claim).set({ claimed_until: until }).execute();
}

export async function closeClaim(sql: Sql, claim: Claim, isRefused: boolean): Promise<void> {
	const refusal = isRefused ? claim.settings : null;
	await openClaim(sql, claim).set({ claimed_until: null, refused_with: refusal }).execute();
}
