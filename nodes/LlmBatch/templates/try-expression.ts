import type { IExecuteFunctions } from 'n8n-workflow';
import { cellOf, isFilled, NO_ITEM } from './cells';
import { compileChunk } from './compile-chunk';
import { dependsOnRow, type Reads } from './find-reads';
import { isRowContent } from './inspect-prompt';
import { isBlank } from './is-blank';
import { ASK_N8N } from './plain-data';
import { sampleByKind } from './sample-rows';
import { catching, findThrown, isForWantOfValue } from './strict-evaluator';
import { evaluate, type Expression } from './template';
import { toText } from './to-text';

/** What an expression gave on the rows that it was tried on. */
export interface Trial {
	/** It gave a value on some row, or a blank that its writer chose. */
	givesValue: boolean;
	/** That value came from what a row holds. */
	givesContent: boolean;
	triedCount: number;
	/** How many rows it gave nothing on, although its fields were filled. */
	emptyCount: number;
	/** How many rows' text had the word `undefined` for a missing part, if every row's had. */
	holeCount: number;
	/** What it threw, other than for an empty cell. */
	failures: Array<{ reason: string; mayBeCellsFault: boolean }>;
}

export interface TrialRules {
	/** It decides something, so that nothing means no. */
	isCondition: boolean;
	isSkipped(itemIndex: number): boolean;
}

type Outcome = 'value' | 'hole' | 'blank' | 'nothing' | { reason: string; isBroken?: boolean };

const NOT_CALLED = 'it gives a function, so () is missing';

/** Runs in n8n's sandbox, as not every value can leave it. A list of blanks is only commas. */
const JUDGE = `(given) =>
	typeof given === \`function\` ? \`function\`
	: given === undefined || given !== given ? \`nothing\`
	: given === null || ((typeof given === \`string\` || Array.isArray(given)) && /^[\\s,]*$/.test(String(given))) ? \`blank\`
	: /undefined/.test(typeof given === \`string\` ? given : \`\`) ? \`hole\`
	: \`value\``;

function outcomeReader(context: IExecuteFunctions, expression: Expression) {
	const read = compileChunk(context, expression);
	const judged = catching(`(${JUDGE})((${expression.code}))`);
	return (itemIndex: number): Outcome => {
		try {
			let value = read ? read(itemIndex) : ASK_N8N;
			if (!expression.syntax) value = evaluate(context, expression.source, itemIndex);
			if (value === undefined) return 'nothing';
			if (value !== ASK_N8N) return isBlank(value) ? 'blank' : 'value';

			const result = evaluate(context, judged, itemIndex);
			if (result === 'function') return { reason: NOT_CALLED, isBroken: true };
			return findThrown(result)[0] ?? (result as Outcome);
		} catch (error) {
			return { reason: (error as Error).message, isBroken: true };
		}
	};
}

/** `trim` may fail for a cell that holds a number, but no cell has a method `toUppercase`. */
function callsUnknownMethod(reason: string): boolean {
	const method = /^(\S+) is not a function$/.exec(reason)?.[1];
	return method !== undefined && !['', 0, [], new Date()].some((value) => method in Object(value));
}

/** The first row, which is enough for most expressions, and then a sample of every kind of row. */
function* rowsToTry(context: IExecuteFunctions, reads: Reads) {
	yield 0;
	if (!dependsOnRow(reads)) return;
	const own = reads.references.filter(({ source }) => source.item === 'own');
	const kindOf = (itemIndex: number) => {
		const cells = own.map((reference) => cellOf(context, reference, itemIndex));
		return cells.map((cell) => (isFilled(cell) ? typeof cell : '')).join();
	};
	yield* sampleByKind(context.getInputData().length, kindOf).filter((index) => index > 0);
}

/** Runs an expression until it gives something from a row, on a bounded number of rows. */
export function tryExpression(
	context: IExecuteFunctions,
	expression: Expression,
	reads: Reads,
	rules: TrialRules,
): Trial {
	const { references, readsMore, hasBranch } = reads;
	const outcomeOf = outcomeReader(context, expression);
	const readsContent = readsMore || references.some(isRowContent);
	const trial: Trial = {
		givesValue: false,
		givesContent: false,
		triedCount: 0,
		emptyCount: 0,
		holeCount: 0,
		failures: [],
	};

	let triedBlankRow = false;
	for (const itemIndex of rowsToTry(context, reads)) {
		const cells = references.map((reference) => cellOf(context, reference, itemIndex));
		const isBlankRow = !readsMore && cells.length > 0 && cells.every(isBlank);
		if (isBlankRow && triedBlankRow) continue;
		triedBlankRow ||= isBlankRow;

		const outcome = outcomeOf(itemIndex);
		if (typeof outcome === 'object') {
			const { reason, isBroken } = outcome;
			if (isBroken)
				return { ...trial, givesValue: false, failures: [{ reason, mayBeCellsFault: false }] };
			if (rules.isSkipped(itemIndex)) continue;
			if (!isForWantOfValue(context, reads, reason, itemIndex)) {
				const mayBeCellsFault =
					readsContent && !cells.includes(NO_ITEM) && !callsUnknownMethod(reason);
				trial.failures.push({ reason, mayBeCellsFault });
			} else if (readsMore) trial.emptyCount++;
		} else if (
			outcome === 'hole' &&
			!isBlankRow &&
			!/undefined/i.test(toText([expression.code, cells]))
		) {
			Object.assign(trial, { givesValue: true, givesContent: readsContent });
			trial.holeCount++;
		} else if (outcome === 'value' || outcome === 'hole' || rules.isCondition) {
			trial.givesValue ||= !isBlankRow || hasBranch;
			if (!isBlankRow) return { ...trial, givesContent: readsContent, holeCount: 0 };
		} else if (outcome === 'blank' && (hasBranch || !readsContent)) {
			trial.givesValue = true;
		} else if (!isBlankRow && !hasBranch && !rules.isSkipped(itemIndex)) {
			trial.emptyCount++;
		}
		trial.triedCount++;
	}
	return trial;
}
