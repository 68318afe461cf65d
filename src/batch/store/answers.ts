import type { Sql } from './store';

/** Stores outcomes, each a JSON list that starts with its request's id, and gives the id of their chunk. */
export async function insertAnswers(
	{ db }: Sql,
	job: number,
	vendorId: string | null,
	outcomes: string[],
): Promise<number> {
	const { id } = await db
		.insertInto('answers')
		.values({ job, vendor_id: vendorId, body: `[${outcomes.join(',')}]` })
		.returning('id')
		.executeTakeFirstOrThrow();
	return id;
}

export function readAnswers(store: Sql, ids: readonly number[]) {
	return store.db.selectFrom('answers').selectAll().where(store.isOneOf('id', ids)).execute();
}
