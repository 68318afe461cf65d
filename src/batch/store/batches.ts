import { sumOf } from '../util';
import { sql, type Insertable, type Updateable } from './kysely';
import type { Sql } from './store';
import type { BatchRecord, Tables } from './tables';

const SPENDING = [
	'billed_count',
	'unpriced_count',
	'input_tokens',
	'output_tokens',
	'cost',
	'saved',
] as const;

/** What one outcome adds to its batch's totals. */
export type Charge = Record<(typeof SPENDING)[number], number>;

export function insertBatch(
	{ db }: Sql,
	requestIds: readonly number[],
	batch: Omit<Insertable<Tables['batches']>, 'members' | 'request_count'>,
): Promise<BatchRecord> {
	const runs: [first: number, count: number][] = [];
	for (const id of requestIds) {
		const last = runs.at(-1);
		if (last && last[0] + last[1] === id) last[1]++;
		else runs.push([id, 1]);
	}
	return db
		.insertInto('batches')
		.values({ ...batch, request_count: requestIds.length, members: JSON.stringify(runs) })
		.returningAll()
		.executeTakeFirstOrThrow();
}

/** The batch's request ids, by position. */
export function batchMembers({ members }: BatchRecord): number[] {
	const runs = JSON.parse(members) as [number, number][];
	return runs.flatMap(([first, count]) =>
		Array.from({ length: count }, (_, offset) => first + offset),
	);
}

export type BatchChanges = Omit<Updateable<Tables['batches']>, 'state'>;

const changeBatch = ({ db }: Sql, seq: number, changes: Updateable<Tables['batches']>) =>
	db.updateTable('batches').set(changes).where('seq', '=', seq);

/** Changes anything but the state, and gives the batch as it then is. */
export function updateBatch(store: Sql, seq: number, changes: BatchChanges) {
	return changeBatch(store, seq, changes).returningAll().executeTakeFirst();
}

/** A batch as it was read. With `lease_until`, its lease must not have been renewed since. */
export type ExpectedBatch = Pick<BatchRecord, 'seq' | 'state'> & { lease_until?: number };

/** Gives the batch in its new state, or nothing if it is settled or no longer as expected. */
export function changeBatchState(
	store: Sql,
	{ seq, ...expected }: ExpectedBatch,
	state: BatchRecord['state'],
	changes?: BatchChanges,
) {
	const update = changeBatch(store, seq, { ...changes, state }).returningAll();
	return update
		.where('state', 'in', ['intent', 'open'])
		.where((eb) => eb.and(expected))
		.executeTakeFirst();
}

export async function addSpending(store: Sql, batch: number, outcomes: readonly Charge[]) {
	const sums = SPENDING.map((column) => {
		const sum = sumOf(outcomes, (outcome) => outcome[column]);
		return [column, sql`${sql.ref(column)} + ${sum}`] as const;
	});
	await changeBatch(store, batch, Object.fromEntries(sums)).execute();
}

export function readBatch({ db }: Sql, seq: number): Promise<BatchRecord | undefined> {
	return db.selectFrom('batches').selectAll().where('seq', '=', seq).executeTakeFirst();
}

/** The batches that a job paid for, and the `others` that hold its requests now. */
export function readJobBatches(store: Sql, job: number, others: readonly number[]) {
	const batches = store.db.selectFrom('batches').selectAll();
	return batches
		.where('job', '=', job)
		.unionAll(batches.where(store.isOneOf('seq', others)).where('job', '!=', job))
		.orderBy('seq')
		.execute();
}

/** Those of the vendor's batch ids that belong to a batch of ours. Two endpoints may use one id. */
export async function claimedVendorIds(store: Sql, credentialKey: string, vendorIds: string[]) {
	const claimed = await store.db
		.selectFrom(store.strings(vendorIds))
		.innerJoin('batches', 'batches.vendor_id', 'list.value')
		.select('list.value')
		.where('batches.credential_key', '=', credentialKey)
		.execute();
	return new Set(claimed.map(({ value }) => value));
}
