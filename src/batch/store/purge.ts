import { readAnswers } from './answers';
import type { Sql } from './store';
import type { JobRecord } from './tables';

export function jobsDueForPurge({ db }: Sql, now: number, limit: number): Promise<JobRecord[]> {
	return db
		.selectFrom('jobs')
		.selectAll()
		.where('purge_at', '<=', now)
		.orderBy('purge_at')
		.limit(limit)
		.execute();
}

/** Deletes a job with its content. Requests and answers that another job refers to stay. */
export async function deleteJob(tx: Sql, job: number, now: number): Promise<void> {
	const { db } = tx;
	const ownRequests = db.selectFrom('links').select('request').where('job', '=', job);
	const answers = await db
		.selectFrom('requests')
		.select('answer as id')
		.where('id', 'in', ownRequests)
		.where('answer', 'is not', null)
		.union(db.selectFrom('answers').select('id').where('job', '=', job))
		.$castTo<{ id: number }>()
		.execute();
	await db
		.deleteFrom('requests')
		.where('id', 'in', ownRequests)
		.where(({ not, exists, selectFrom }) =>
			not(
				exists(
					selectFrom('links as other')
						.select('other.job')
						.whereRef('other.request', '=', 'requests.id')
						.where('other.job', '!=', job),
				),
			),
		)
		.execute();
	for (const { id } of answers) await pruneAnswers(tx, id);

	for (const table of ['links', 'chunks', 'receipts', 'announcements'] as const) {
		await db.deleteFrom(table).where('job', '=', job).execute();
	}
	await db.updateTable('batches').set({ purged_at: now }).where('job', '=', job).execute();
	await db.deleteFrom('jobs').where('seq', '=', job).execute();
}

/** One answer that is still wanted must not keep the others of its chunk beyond their time. */
async function pruneAnswers(tx: Sql, id: number): Promise<void> {
	const [chunk] = await readAnswers(tx, [id]);
	if (!chunk) return;
	const outcomes = JSON.parse(chunk.body) as [requestId: number][];
	const wanted = await tx.db
		.selectFrom('requests')
		.select('id')
		.where(
			tx.isOneOf(
				'id',
				outcomes.map(([requestId]) => requestId),
			),
		)
		.where('answer', '=', id)
		.execute();
	if (wanted.length === 0) {
		await tx.db.deleteFrom('answers').where('id', '=', id).execute();
	} else if (wanted.length < outcomes.length) {
		const ids = new Set(wanted.map((request) => request.id));
		const body = JSON.stringify(outcomes.filter(([requestId]) => ids.has(requestId)));
		await tx.db.updateTable('answers').set({ body }).where('id', '=', id).execute();
	}
}

/** Batches of purged jobs whose vendor files this credential can delete, or that are past hope. */
export function purgedBatches({ db }: Sql, credentialKey: string, giveUpBefore: number) {
	return db
		.selectFrom('batches')
		.selectAll()
		.where('purged_at', 'is not', null)
		.where((eb) =>
			eb.or([eb('credential_key', '=', credentialKey), eb('purged_at', '<', giveUpBefore)]),
		)
		.orderBy('lease_until')
		.limit(100)
		.execute();
}

export async function deleteBatch({ db }: Sql, seq: number): Promise<void> {
	await db.deleteFrom('batches').where('seq', '=', seq).execute();
}
