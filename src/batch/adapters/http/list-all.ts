import type { Transport } from './transport';

const MAX_PAGES = 1000;

interface Page<T> {
	entries: T[];
	/** Nullish on the last page. */
	next?: string | null;
}

/** Reads a list to its end, or throws: a partial list must never pass for a whole one. */
export async function listAll<T>(
	transport: Transport,
	readPage: (cursor?: string) => Promise<Page<T>>,
): Promise<T[]> {
	const all: T[] = [];
	const cursors = new Set<string>();
	for (let cursor: string | undefined; ;) {
		const { entries, next } = await readPage(cursor);
		for (const entry of entries) all.push(entry);
		if (next === null || next === undefined) return all;
		if (!next || cursors.has(next) || cursors.size >= MAX_PAGES) {
			throw transport.vendorError('gave a list that cannot be read to its end', 'interrupted');
		}
		cursors.add((cursor = next));
	}
}
