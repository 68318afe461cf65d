import { isBlank } from './is-blank';
import { nearestName } from './nearest-name';
import { canHoldField, formatPath, type Path } from './path';

export interface UnknownField {
	/** The path up to the first name that no row has, such as `customer.nmae`. */
	field: string;
	nearMatch: string | null;
}

/** Names the first step of the path that none of the rows has. */
export function findUnknownField(rows: unknown[], path: Path): UnknownField | null {
	let parents = rows;
	for (const [depth, key] of path.entries()) {
		const children: unknown[] = [];
		for (const parent of parents) {
			if (parent === null || parent === undefined) continue;
			if (canHoldField(parent, key)) {
				if (Object.hasOwn(parent, key)) children.push(parent[key]);
			} else if (key in Object(parent)) {
				// A member of the type, such as `length` or a date's `year`, and not a field.
				return null;
			}
		}
		if (children.length === 0) return blame(parents, path.slice(0, depth), key);
		parents = children;
	}
	return null;
}

function blame(parents: unknown[], parentPath: Path, key: string | number): UnknownField | null {
	// Empty data shows no spelling to be wrong.
	if (parents.every(isBlank)) return null;

	const names = new Set<string>();
	for (const parent of parents) {
		if (canHoldField(parent, String(key))) for (const name in parent) names.add(name);
	}
	const nearest = nearestName(String(key), [...names]);
	return {
		field: formatPath([...parentPath, key]),
		nearMatch: nearest === undefined ? null : formatPath([...parentPath, nearest]),
	};
}
