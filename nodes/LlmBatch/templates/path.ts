/** The steps of a reference such as `.a?.['b c'][0]`. A number is a list index. */
export type Path = Array<string | number>;

type Fields = Record<string | number, unknown>;

export const SPACE = String.raw`[ \t\r\n]*`;
export const QUOTED = String.raw`'[^'\\\r\n\u2028\u2029]*'|"[^"\\\r\n\u2028\u2029]*"`;
export const NAME = String.raw`[\p{L}_$][\p{L}\p{M}\p{Nd}_$]*`;

const STEP = new RegExp(
	String.raw`${SPACE}(?:\??\.${SPACE}(${NAME})|(?:\?\.)?\[${SPACE}(?:(${QUOTED})|(0|[1-9]\d{0,8}))${SPACE}\])`,
	'uy',
);

/** Reads as many literal steps as follow `start`, and returns the code after them. */
export function readPath(code: string, start: number): { path: Path; rest: string } {
	const path: Path = [];
	let end = (STEP.lastIndex = start);
	for (let step = STEP.exec(code); step; step = STEP.exec(code)) {
		path.push(step[1] ?? step[2]?.slice(1, -1) ?? Number(step[3]));
		end = STEP.lastIndex;
	}
	return { path, rest: code.slice(end) };
}

export function formatPath(path: Path): string {
	return path
		.map((key, depth) => (typeof key === 'number' ? `[${key}]` : depth ? `.${key}` : key))
		.join('');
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
