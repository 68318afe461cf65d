/** How many rows a check may give to n8n's evaluator, which holds the event loop meanwhile. */
export const SAMPLE_SIZE = 100;

/** At most `count` entries at even distances, from the first to the last. */
export function spread<Entry>(entries: Entry[], count = SAMPLE_SIZE): Entry[] {
	if (entries.length <= count) return entries;
	const distance = (entries.length - 1) / Math.max(1, count - 1);
	return Array.from({ length: count }, (_, step) => entries[Math.round(step * distance)]!);
}

/** A sample that has rows of every kind, so that a rare kind is not missed. */
export function sampleByKind(rowCount: number, kindOf: (itemIndex: number) => string): number[] {
	const indexes = Array.from({ length: rowCount }, (_, itemIndex) => itemIndex);
	if (rowCount <= SAMPLE_SIZE) return indexes;
	const kinds = spread([...Map.groupBy(indexes, kindOf).values()]);
	return kinds.flatMap((kind) => spread(kind, Math.floor(SAMPLE_SIZE / kinds.length)));
}
