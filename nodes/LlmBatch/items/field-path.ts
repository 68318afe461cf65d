import type { IDataObject } from 'n8n-workflow';

/** A field as an option names it, and the keys that lead to it. */
export interface FieldPath {
	name: string;
	keys: string[];
}

const KEY = /(?:^|\.)([^.[\]\s][^.[\]]*)|\[(\d+)\]|\["([^"]+)"\]/gy;

/** A larger number is a key, such as a year. */
const LIST_INDEX = /^\d{1,3}$/;

/** `a.b`, `a[0].b` and `["a.b"]` mean what they do in Edit Fields. `No.` is just a name. */
export function parseFieldPath(name: string): FieldPath {
	const parts = [...name.matchAll(KEY)];
	const isPath = /^[^.]/.test(name) && parts.map(([text]) => text).join('') === name;
	return { name, keys: isPath ? parts.map((part) => (part[1] ?? part[2] ?? part[3])!) : [name] };
}

/** Whether the two are one field, or one lies inside the other. */
export const overlaps = (a: FieldPath, b: FieldPath) =>
	a.keys.every((key, depth) => depth >= b.keys.length || key === b.keys[depth]);

/** A column that has the whole name, dots and all, goes before a nested field. */
export const keysIn = (row: IDataObject, { name, keys }: FieldPath) =>
	keys.length > 1 && Object.hasOwn(row, name) ? [name] : keys;

const canHold = (parent: unknown, key: string): parent is IDataObject =>
	Array.isArray(parent) ? LIST_INDEX.test(key) : typeof parent === 'object' && parent !== null;

const child = (parent: unknown, key: string) =>
	canHold(parent, key) && Object.hasOwn(parent, key) ? parent[key] : undefined;

export const valueAt = (row: IDataObject, keys: string[]) => keys.reduce<unknown>(child, row);

/** The way to a value that cannot hold the next key, such as a text, and that `setAt` replaces. */
export function findObstacle(row: IDataObject, keys: string[]): string[] | undefined {
	for (let depth = 1; depth < keys.length; depth++) {
		const way = keys.slice(0, depth);
		if (!canHold(valueAt(row, way), keys[depth]!)) return way;
	}
	return undefined;
}

/** Changes only `row` itself. Objects on the way are copied, as the input item shares them. */
export function setAt(row: IDataObject, keys: string[], value: unknown): void {
	let parent: object = row;
	for (let depth = 1; depth < keys.length; depth++) {
		const key = keys[depth - 1]!;
		const copy = copyToHold(child(parent, key), keys[depth]!);
		setOwn(parent, key, copy);
		parent = copy;
	}
	setOwn(parent, keys.at(-1)!, value);
}

/** Assigning to a column named `__proto__` would change the object's prototype instead. */
function setOwn(parent: object, key: string, value: unknown): void {
	if (key !== '__proto__') (parent as Record<string, unknown>)[key] = value;
	else
		Object.defineProperty(parent, key, {
			value,
			enumerable: true,
			writable: true,
			configurable: true,
		});
}

function copyToHold(value: unknown, key: string): object {
	if (!canHold(value, key)) return LIST_INDEX.test(key) ? [] : {};
	return Array.isArray(value) ? [...(value as unknown[])] : { ...value };
}
