/** The steps of a reference such as `.a?.['b c'][0]`. A number is a list index. */
export type Path = Array<string | number>;

/** The index that stands for every entry of a list, as in `items.map(item => item.name)`. */
export const EACH = -1;

/** The path without its list indexes. */
export const namesIn = (path: Path) => path.filter((key) => typeof key === 'string');

type Fields = Record<string | number, unknown>;

export function formatPath(path: Path): string {
	return path
		.map((key, depth) => {
			if (typeof key === 'number') return key === EACH ? '[]' : `[${key}]`;
			return depth ? `.${key}` : key;
		})
		.join('');
}

/** Spaces at the ends of a name, and characters that have no shape, such as a byte order mark. */
const HIDDEN = /^ | $|[^\S ]|\p{Cf}/gu;

export const hasHiddenCharacter = (path: Path) =>
	path.some((key) => String(key).search(HIDDEN) >= 0);

/** The path as it is written after `$json`, with every hidden character made visible. */
export function pathAsCode(path: Path): string {
	const escape = (character: string) =>
		character === ' ' ? ' ' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
	const step = (key: Path[number]) => {
		if (typeof key === 'number') return formatPath([key]);
		if (/^[\p{L}_$][\p{L}\d_$]*$/u.test(key)) return `.${key}`;
		return `['${key.replace(/['\\]/g, '\\$&').replace(HIDDEN, escape)}']`;
	};
	return path.map(step).join('');
}

export function isObject(value: unknown): value is Fields {
	return typeof value === 'object' && value !== null;
}

/** Goes by the depth of the prototype chain, since rows from a Code node have another `Object`. */
export function isRecord(value: object): boolean {
	const prototype: unknown = Object.getPrototypeOf(value);
	return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** False where the key is a member of the value's type, such as a list's `length`. */
export function canHoldField(value: unknown, key: string | number): value is Fields {
	return Array.isArray(value) ? typeof key === 'number' : isObject(value) && isRecord(value);
}
