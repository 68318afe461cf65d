import type { IWorkflowDataProxyData } from 'n8n-workflow';
import { NAME, QUOTED, readPath, type Path } from './path';

/** A field that an expression reads from the current row, or from the row's item in another node. */
export interface FieldReference {
	/** Absent for the node's own input. */
	readonly otherRow?: (data: IWorkflowDataProxyData) => unknown;
	/** Empty for the whole row. */
	readonly path: Path;
	/** The path goes on with a computed key, as in `$json[$vars.column]`. */
	readonly isComputed: boolean;
}

export interface ScannedExpression {
	/** The code with its strings, patterns and comments blanked out. */
	readonly bareCode: string;
	readonly references: FieldReference[];
	/** It may give text although its fields are missing. */
	readonly hasFallback: boolean;
	/** It reads something of the row that `references` does not describe. */
	readonly readsMore: boolean;
}

const LITERAL = new RegExp(
	[
		String.raw`'(?:\\.|[^'\\])*'`,
		String.raw`"(?:\\.|[^"\\])*"`,
		String.raw`\x60(?:\\.|\$\{[^}]*\}|\$(?!\{)|[^\x60\\$])*\x60`,
		String.raw`//[^\n]*|/\*.*?\*/`,
		String.raw`/(?<=[(,=:]\s*/)(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[\n])+/`,
	].join('|'),
	'gs',
);
const INTERPOLATION_OR_TEXT = /\$\{([^}]*)\}|./gs;

const ROW = new RegExp(
	String.raw`(?:\$json|\$input\.item\.json|\$\(\s*(${QUOTED})\s*\)\.item\.json|\$node(?:\[(${QUOTED})\]|\.(${NAME}))\.json)(?![\w$])`,
	'uy',
);
const VARIABLE = /(?<![\w$.])\$|(?<=\.\.\.)\$/g;
const OTHER_ROW_DATA =
	/^\$(?:binary|data|item|input\.item|node|parameter|evaluateExpression|fromAI)\b|^\$\([^)]*\)\s*\.(?:item|pairedItem)/;
const ITEM_BY_INDEX = /\$(?:\(|input\b|items\b)/;
const FALLBACK =
	/\|\||&&|\?(?!\.)|\$if(?:Empty)?\s*\(|\b(?:if|try|typeof)\b|\.(?:compact|isEmpty|isNotEmpty)\s*\(|\(\s*Boolean\s*\)/;

/** Keeps every offset, and the code inside a template literal's `${}`. */
function blankLiterals(code: string): string {
	return code.replace(LITERAL, (literal) =>
		literal.startsWith('`')
			? literal.replace(INTERPOLATION_OR_TEXT, (_, inner?: string) =>
					inner === undefined ? ' ' : `  ${blankLiterals(inner)};`,
				)
			: ' '.repeat(literal.length),
	);
}

function otherRowOf([, paired, quoted, named]: RegExpExecArray): FieldReference['otherRow'] {
	type Item = { json: unknown };
	if (paired) {
		const node = paired.slice(1, -1);
		return (data) => (data.$ as (node: string) => { item: Item })(node).item.json;
	}
	const node = quoted?.slice(1, -1) ?? named;
	if (node === undefined) return undefined;
	return (data) => (data.$node as Record<string, Item>)[node]?.json;
}

/** Finds what an expression reads, without running it. */
export function scanExpression(code: string): ScannedExpression {
	const bareCode = blankLiterals(code);
	const references: FieldReference[] = [];
	let readsMore = bareCode.includes('$itemIndex') && ITEM_BY_INDEX.test(bareCode);

	for (const { index } of bareCode.matchAll(VARIABLE)) {
		ROW.lastIndex = index;
		const row = ROW.exec(code);
		if (!row) {
			readsMore ||= OTHER_ROW_DATA.test(bareCode.slice(index));
			continue;
		}
		const { path, rest } = readPath(code, ROW.lastIndex);
		const isMethodCall = /^\s*(?:\?\.)?\(/.test(rest);
		references.push({
			otherRow: otherRowOf(row),
			path: isMethodCall ? path.slice(0, -1) : path,
			isComputed: /^\s*(?:\?\.)?\[/.test(rest),
		});
	}
	return { bareCode, references, hasFallback: FALLBACK.test(bareCode), readsMore };
}
