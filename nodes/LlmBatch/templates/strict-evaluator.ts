import { randomBytes } from 'node:crypto';
import type { IExecuteFunctions } from 'n8n-workflow';
import { cellOf } from './cells';
import { findReads, type Reads } from './find-reads';
import { isBlank } from './is-blank';
import { RowError } from './row-error';
import { evaluate, excerpt, inBraces, type Chunk } from './template';

/** Sets what an expression threw apart from any text that a row could hold. */
const MARK = randomBytes(9).toString('base64url');

const BELOW_MISSING_VALUE = /\bof (?:undefined|null)\b/;

/** n8n swallows most of what an expression throws, so it is caught inside and given as text. */
export function catching(code: string, position = 0): string {
	const report = `\`${MARK}${position}${MARK}\` + thrown.message + \`${MARK}\``;
	return inBraces(`(() => { try { return (${code}); } catch (thrown) { return ${report}; } })()`);
}

/** What the expressions that were wrapped by `catching` threw. */
export function findThrown(result: unknown): Array<{ position: number; reason: string }> {
	if (typeof result !== 'string' || !result.includes(MARK)) return [];
	const reports = result.matchAll(new RegExp(`${MARK}(\\d+)${MARK}(.*?)${MARK}`, 'gs'));
	return [...reports].map(([, position, message]) => ({
		position: Number(position),
		// n8n rewrites the code, so of a failed call only the last name is the user's.
		reason: excerpt(
			message!.replace(/^.*\.([\w$]+) is not a function$/s, '$1 is not a function'),
			200,
		),
	}));
}

/** Whether an expression threw only because a cell is empty, which makes it give nothing. */
export function isForWantOfValue(
	context: IExecuteFunctions,
	{ references, readsMore }: Reads,
	reason: string,
	itemIndex: number,
): boolean {
	const blank = references.filter((reference) => isBlank(cellOf(context, reference, itemIndex)));
	if (blank.length > 0 && blank.length === references.length) return true;
	const mayBeBlank =
		readsMore ||
		references.some(({ isComputed }) => isComputed) ||
		blank.some(({ guard }) => guard);
	return mayBeBlank && BELOW_MISSING_VALUE.test(reason);
}

/**
 * Evaluates a template with n8n. Where n8n would leave out an expression that a row's value
 * breaks, and so send the row without its text, this throws a `RowError`.
 */
export function strictEvaluator(context: IExecuteFunctions, chunks: Chunk[]) {
	const asWritten = chunks.map(({ source }) => source).join('');
	const reads = chunks.map((chunk) => (chunk.type === 'text' ? undefined : findReads(chunk)));
	const pieces = chunks.map((chunk, position) =>
		chunk.type === 'expression' && chunk.syntax ? catching(chunk.code, position) : chunk.source,
	);
	const template = pieces.join('');

	function failure(source: string, reason: string) {
		return new RowError(
			`${excerpt(source)} cannot be worked out for this row: ${reason}`,
			"Correct the row's value, or make the expression allow for it.",
		);
	}

	function evaluateOrFail(text: string, itemIndex: number) {
		try {
			return evaluate(context, text, itemIndex);
		} catch (error) {
			throw failure(asWritten, (error as Error).message);
		}
	}

	return (itemIndex: number): unknown => {
		const result = evaluateOrFail(template, itemIndex);
		const thrown = findThrown(result);
		if (thrown.length === 0) return result;
		const rest = [...pieces];
		for (const { position, reason } of thrown) {
			if (!isForWantOfValue(context, reads[position]!, reason, itemIndex)) {
				throw failure(chunks[position]!.source, reason);
			}
			rest[position] = inBraces('undefined');
		}
		return evaluateOrFail(rest.join(''), itemIndex);
	};
}
