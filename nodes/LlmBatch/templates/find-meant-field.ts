// A guess at the field that was meant refuses the job, so each of these is cautious.
import { nearestName } from '../../../src/batch';
import { isBlank } from './is-blank';
import { canHoldField, isObject, isRecord, namesIn, type Path } from './path';
import { spread } from './sample-rows';

const wordsOf = (name: string) => name.trim().split(/[ _-]+|(?<=\p{Ll})(?=\p{Lu})/u);

const lettersOf = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

export function haveSameLetters(a: string, b: string): boolean {
	const sorted = (name: string) => [...lettersOf(name)].sort().join('');
	return sorted(a) === sorted(b);
}

/** Whether two names that look alike differ by a word, and not by a slip of the hand. */
function areOtherWords(written: string, name: string): boolean {
	const [a, b] = [lettersOf(written), lettersOf(name)];
	// `Rate` and `Date`. A first letter is dropped or swapped, as in `mail`, but seldom mistyped.
	if (a[0] !== b[0] && (a[0] !== b[1] || a.length < 4)) return true;
	// `Translated` and `Translate`.
	if (a.endsWith('ed') && !b.endsWith('ed')) return true;
	// `First Name` and `Last Name`, or `title_de` and `title_en`.
	const [ours, theirs] = [wordsOf(written), wordsOf(name)];
	return (
		ours.length === theirs.length &&
		ours.some((word, at) => nearestName(word, [theirs[at]!]) === undefined)
	);
}

/** The name that was misspelt. It must be nearer than `comment` is to `content`. */
export function findMeantName(written: string, names: string[]): string | undefined {
	const candidates = names.filter((name) => !areOtherWords(written, name));
	return nearestName(written, candidates, written.length < 8 ? 1 : 2);
}

/** Any column may hold these, so they point to none. */
const COMMON_VALUE = /^(?:yes|no|true|false|[\d\s.]*|.)$/i;

/** The field that holds the text with which the missing one is compared. */
export function findFieldHolding(text: string | undefined, rows: unknown[], names: string[]) {
	if (text === undefined || COMMON_VALUE.test(text)) return undefined;
	return names.find((name) => rows.some((row) => canHoldField(row, name) && row[name] === text));
}

const MAX_DEPTH = 5;

/** The paths of the filled fields in a value, where the first entry of a list stands for all. */
function* pathsIn(value: unknown, path: Path = []): Iterable<Path> {
	if (!isObject(value) || path.length === MAX_DEPTH) return;
	if (Array.isArray(value)) yield* pathsIn(value[0], [...path, 0]);
	else if (isRecord(value)) {
		for (const name in value) if (!isBlank(value[name])) yield [...path, name];
		for (const name in value) yield* pathsIn(value[name], [...path, name]);
	}
}

/** The same field at another depth: `text` for `body.text`, or `customer.email` for `email`. */
export function findMovedField(rows: unknown[], path: Path, isUnread: (other: Path) => boolean) {
	const written = namesIn(path);
	if (written.at(-1) !== path.at(-1)) return undefined;

	function isSameField(found: string[]): boolean {
		if (found.at(-1) !== written.at(-1)) return false;
		const [short, long] = found.length < written.length ? [found, written] : [written, found];
		// One message may have no `message.text` and yet a `message.replyTo.text`.
		const part = rows.length > 1 ? long : long.slice(-short.length);
		return short.every((name) => part.includes(name));
	}

	// `items.name` counts as reading `items[0].name`, which must not hide it.
	const isCandidate = (other: Path) => isUnread(other) || namesIn(other).length === written.length;
	for (const row of spread(rows)) {
		for (const other of pathsIn(row)) {
			if (isSameField(namesIn(other)) && isCandidate(other)) return other;
		}
	}
	return undefined;
}
