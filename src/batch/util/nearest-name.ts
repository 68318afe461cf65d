/** Case, spaces, punctuation and a byte order mark are the differences people cannot see. */
function simplify(name: string): string {
	return name
		.normalize('NFKC')
		.toLowerCase()
		.replace(/[^\p{L}\p{N}]/gu, '');
}

/** Whether at most `edits` insertions, deletions, replacements and swaps turn `a` into `b`. */
function isWithin(a: string, b: string, edits: number): boolean {
	if (a === b) return true;
	if (edits === 0 || Math.abs(a.length - b.length) > edits) return false;
	let same = 0;
	while (a[same] === b[same]) same++;
	const after = (inA: number, inB: number) =>
		isWithin(a.slice(same + inA), b.slice(same + inB), edits - 1);
	const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same];
	return after(1, 0) || after(0, 1) || after(1, 1) || (isSwap && after(2, 2));
}

const digitsOf = (name: string) => name.replace(/\D/g, '');

/**
 * The name most likely meant by `written`, allowing one slip in three characters, up to `mostEdits`.
 * Names with other numbers, such as `address1` and `address2`, are different columns.
 */
export function nearestName(written: string, names: string[], mostEdits = 3): string | undefined {
	const wanted = simplify(written);
	const alike = names.filter((name) => digitsOf(name) === digitsOf(written));
	const candidates = alike.map(simplify);
	const maxEdits = Math.min(mostEdits, Math.floor(wanted.length / 3));
	for (let edits = 0; edits <= maxEdits; edits++) {
		const index = candidates.findIndex((candidate) => isWithin(wanted, candidate, edits));
		if (index >= 0) return alike[index];
	}
	return undefined;
}
