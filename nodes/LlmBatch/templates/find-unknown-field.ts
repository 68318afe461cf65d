import {
	findMeantName,
	findMovedField,
	findFieldHolding,
	haveSameLetters,
} from './find-meant-field';
import type { FieldReference } from './field-reference';
import { isBlank } from './is-blank';
import { canHoldField, EACH, namesIn, type Path } from './path';

export interface UnknownField {
	/** The path up to the first name that no row has, such as `customer.nmae`. */
	field: Path;
	/** The field that was probably meant. */
	meant?: Path;
	/** What the rows hold where the field is looked for. None is blank. */
	parents: unknown[];
	/** The names that they have in its place. */
	present: string[];
	/** They are of a type, such as text or a list, that cannot have such a field. */
	isWrongType: boolean;
}

export interface FieldRules {
	/** Fields that the rows may lack for now, such as the columns that the answers will fill. */
	expected: string[];
	/** The fields that the parameters read. Their writer knows those names, and meant another. */
	read: Path[];
}

/** Names the first step of the path that none of the rows has, and what may have been meant. */
export function findUnknownField(
	rows: unknown[],
	{ path, guard, comparedWith }: FieldReference,
	{ expected, read }: FieldRules,
): UnknownField | undefined {
	const missing = findMissingStep(rows, path);
	if (!missing) return undefined;
	const { depth, parents } = missing;
	const key = path[depth]!;
	// Empty data shows no spelling to be wrong.
	if (parents.length === 0 || key === EACH || expected.includes(String(key))) return undefined;

	const names = new Set<string>();
	for (const parent of parents) {
		if (canHoldField(parent, String(key))) for (const name in parent) names.add(name);
	}
	const present = [...names];
	const isWrongType = typeof key === 'string' && present.length === 0;

	const readNames = new Set(read.map((known) => JSON.stringify(namesIn(known))));
	const isUnread = (other: Path) => !readNames.has(JSON.stringify(namesIn(other)));
	const beside = (name: string) => [...path.slice(0, depth), name];
	// `txet` is a slip even beside `text`, while `Text ?? text` allows for both spellings.
	const isJumbled = (name: string) => !guard && haveSameLetters(String(key), name);
	const candidates = (isWrongType ? ['length'] : [...present, ...expected]).filter(
		(name) => isUnread(beside(name)) || isJumbled(name),
	);
	const name =
		findMeantName(String(key), candidates) ?? findFieldHolding(comparedWith, parents, candidates);
	const meant = name === undefined ? findMovedField(rows, path, isUnread) : beside(name);
	return { field: path.slice(0, depth + 1), meant, parents, present, isWrongType };
}

function findMissingStep(rows: unknown[], path: Path) {
	let parents = rows;
	for (const [depth, key] of path.entries()) {
		const children: unknown[] = [];
		for (const parent of parents) {
			if (parent === null || parent === undefined) continue;
			if (key === EACH) {
				if (Array.isArray(parent)) for (const entry of parent) children.push(entry);
			} else if (canHoldField(parent, key)) {
				if (Object.hasOwn(parent, key)) children.push(parent[key]);
			} else if (key in Object(parent)) {
				// A member of the type, such as `length` or a date's `year`, and not a field.
				return undefined;
			}
		}
		if (children.length === 0) return { depth, parents: parents.filter((one) => !isBlank(one)) };
		parents = children;
	}
	return undefined;
}
