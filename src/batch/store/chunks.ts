import type { Sql } from './store';
import type { ChunkKind } from './tables';

export async function writeChunks(
	{ db }: Sql,
	job: number,
	position: number,
	chunks: [kind: ChunkKind, body: string][],
): Promise<void> {
	const values = chunks.map(([kind, body]) => ({ job, kind, position, body }));
	await db.insertInto('chunks').values(values).execute();
}

/** The chunk that holds `position`. */
export function readChunk({ db }: Sql, job: number, kind: ChunkKind, position: number) {
	return db
		.selectFrom('chunks')
		.select(['position', 'body'])
		.where('job', '=', job)
		.where('kind', '=', kind)
		.where('position', '<=', position)
		.orderBy('position', 'desc')
		.limit(1)
		.executeTakeFirst();
}

export async function deleteChunks({ db }: Sql, job: number, kinds: ChunkKind[]): Promise<void> {
	await db.deleteFrom('chunks').where('job', '=', job).where('kind', 'in', kinds).execute();
}
