import { nearestName } from '../../../src/batch';
import { isBlank } from './is-blank';
import { canHoldField, type Path } from './path';

export interface UnknownField {
	/** The path up to the first name that no row has, such as `customer.nmae`. */
	field: Path;
	nearMatch?: Path;
	/** The names that the rows have in its place. */
	present: string[];
}

/** Names the first step of the path that none of the rows has, unless it is among `expected`. */
export function findUnknownField(
	rows: unknown[],
	path: Path,
	expected: string[],
): UnknownField | undefined {
	let parents = rows;
	for (const [depth, key] of path.entries()) {
		const children: unknown[] = [];
		for (const parent of parents) {
			if (parent === null || parent === undefined) continue;
			if (canHoldField(parent, key)) {
				if (Object.hasOwn(parent, key)) children.push(parent[key]);
			} else if (key in Object(parent)) {
				// A member of the type, such as `length` or a date's `year`, and not a field.
				return undefined;
			}
		}
		if (children.length === 0) return blame(parents, path.slice(0, depth), key, expected);
		parents = children;
	}
	return undefined;
}

const wordsOf = (name: string) => name.trim().split(/[ _-]+|(?<=\p{Ll})(?=\p{Lu})/u);

/** `First Name` and `Last Name`, or `title_de` and `title_en`, differ by a word and not by a slip. */
function areSiblings(a: string, b: string): boolean {
	const [ours, theirs] = [wordsOf(a), wordsOf(b)];
	if (ours.length !== theirs.length) return false;
	return ours.some((word, at) => nearestName(word, [theirs[at]!]) === undefined);
}

/** A near match refuses the job, so it must be nearer than `comment` is to `content`. */
function findMeantName(written: string, names: string[]): string | undefined {
	const candidates = names.filter((name) => !areSiblings(written, name));
	return nearestName(written, candidates, written.length < 8 ? 1 : 2);
}

function blame(parents: unknown[], parentPath: Path, key: Path[number], expected: string[]) {
	// Empty data shows no spelling to be wrong.
	if (parents.every(isBlank) || expected.includes(String(key))) return undefined;

	const names = new Set<string>();
	for (const parent of parents) {
		if (canHoldField(parent, String(key))) for (const name in parent) names.add(name);
		else if (typeof parent === 'string' || Array.isArray(parent)) names.add('length');
	}
	const present = [...names];
	const nearest = findMeantName(String(key), [...present, ...expected]);
	return {
		field: [...parentPath, key],
		nearMatch: nearest === undefined ? undefined : [...parentPath, nearest],
		present,
	};
}
