import type { IExecuteFunctions } from 'n8n-workflow';
import { COMMON_FROM_ROWS, nearestName } from '../../../src/batch';
import { allRowsOf, cellOf, isFilled } from './cells';
import { findReads, type Reads } from './find-reads';
import { findUnknownField, type UnknownField } from './find-unknown-field';
import type { Check, Finding } from './finding';
import { isN8nVariable } from './find-stray-expression';
import { formatPath, hasHiddenCharacter, pathAsCode } from './path';
import { SAMPLE_SIZE } from './sample-rows';
import { evaluate, excerpt, inBraces, type Expression } from './template';
import { tryExpression, type Trial, type TrialRules } from './try-expression';

export interface CheckRules extends TrialRules {
	/** Fields that the rows may lack for now, such as the columns that the answers will fill. */
	expected: string[];
}

const FIELD_OF_ITEM =
	/^\$(?:input|\(text\))\.item\.(?!(?:json|binary|pairedItem|error)\b)\w+(?![\w(])/;

const OR_FALLBACK = "If it may be empty, end the expression with ?? ''.";

/** Finds out whether an expression gives nothing on every row, and why. */
export function checkExpression(
	context: IExecuteFunctions,
	expression: Expression,
	rules: CheckRules,
): Check {
	const reads = findReads(expression);
	const shown = excerpt(expression.source);
	const unknownName = reads.names.find((name) => isUnknownName(context, name));
	if (unknownName) {
		return { givesContent: false, findings: [blameName(context, shown, unknownName)] };
	}

	if (reads.chains.some((chain) => FIELD_OF_ITEM.test(chain))) {
		const message = `holds ${shown}, which looks for a field on the item and not in its json`;
		const remedy = 'Write .item.json before the name of the field.';
		return { givesContent: false, findings: [{ kind: 'slip', message, remedy }] };
	}

	const trial = tryExpression(context, expression, reads, rules);
	const findings = reads.references.flatMap((reference) => {
		// The first row settles it for most fields.
		if (isFilled(cellOf(context, reference, 0))) return [];
		const unknown = findUnknownField(
			allRowsOf(context, reference.source),
			reference.path,
			rules.expected,
		);
		if (!unknown) return [];
		const isAllowedFor = rules.isCondition
			? reference.guard === 'fallback'
			: trial.givesValue && (reference.guard === 'fallback' || reference.guard === 'branch');
		if (!isAllowedFor) return blameField(shown, unknown, unknown.nearMatch ? 'slip' : 'gap');
		// `$json.Text ?? $json.text` allows for both spellings.
		const { nearMatch } = unknown;
		const readsBoth = reads.references.some(({ path }) =>
			nearMatch?.every((key, depth) => path[depth] === key),
		);
		return nearMatch && !readsBoth ? blameField(shown, unknown, 'doubt') : [];
	});
	if (!trial.givesValue && (trial.failures.length > 0 || findings.length === 0)) {
		findings.push(...blameTrial(context, expression, reads, trial));
	}
	if (trial.holeCount > 0 && findings.length === 0) findings.push(blameHole(shown, reads, trial));
	return { givesContent: trial.givesContent, findings };
}

/** n8n gives nothing for a name that it does not know, and `{}` for some, such as `document`. */
function isUnknownName(context: IExecuteFunctions, name: string): boolean {
	if (name in globalThis || isN8nVariable(name)) return false;
	const type = evaluate(context, inBraces(`typeof ${name}`), 0);
	return name.startsWith('$') ? type === 'undefined' : type !== 'function';
}

function blameName(context: IExecuteFunctions, shown: string, name: string): Finding {
	const fields = Object.keys(context.getInputData()[0]?.json ?? {});
	const field = nearestName(name, fields);
	const meant = field === undefined ? nearestName(name, ['$json']) : `$json${pathAsCode([field])}`;
	const guess = meant ? `Did you mean ${meant}?` : `A field is read as {{ $json.${name} }}.`;
	return {
		kind: 'slip',
		message: `holds ${shown}, but n8n does not know the name '${name}'`,
		remedy: `${guess} To send the braces as text, write {{ '{' + '{${name}}' + '}' }}.`,
	};
}

function blameField(shown: string, unknown: UnknownField, kind: Finding['kind']): Finding {
	const { field, nearMatch, present } = unknown;
	let advice = present.length > 0 ? `The rows have: ${excerpt(present.join(', '), 200)}.` : '';
	if (nearMatch && hasHiddenCharacter(nearMatch)) {
		advice = `The column's name has a space or an invisible character in it: write ${pathAsCode(nearMatch)} in place of ${pathAsCode(field)}, or rename the column.`;
	} else if (nearMatch) advice = `Did you mean '${formatPath(nearMatch)}'?`;
	return {
		kind,
		message: `reads the field '${formatPath(field)}', which no row has, in ${shown}`,
		remedy: kind === 'doubt' ? advice : `${advice} ${OR_FALLBACK}`.trim(),
	};
}

function blameHole(shown: string, { references }: Reads, { holeCount }: Trial): Finding {
	return {
		kind: holeCount > 1 && references.length > 0 ? 'slip' : 'doubt',
		message: `holds ${shown}, which writes 'undefined' in place of a value`,
		remedy:
			"Correct the names in it. Give a value that may be missing a fallback, as in (value ?? '').",
	};
}

function blameTrial(
	context: IExecuteFunctions,
	{ source, code }: Expression,
	{ references, readsMore }: Reads,
	{ failures, emptyCount, triedCount }: Trial,
): Finding[] {
	const isSample = context.getInputData().length > SAMPLE_SIZE && triedCount > 1;
	const rows = isSample ? `any of the ${triedCount} rows tried` : 'any row';
	const message = `holds ${excerpt(source)}, which gives nothing for ${rows}`;

	// A row or two do not show whether the expression is wrong or their values.
	const broken = failures.find(({ mayBeCellsFault }) => !mayBeCellsFault);
	if (broken || failures.length >= COMMON_FROM_ROWS) {
		const kind = broken || failures.length === triedCount ? 'slip' : 'gap';
		const { reason } = broken ?? failures[0]!;
		return [{ kind, message: `${message}: ${reason}`, remedy: 'Correct the expression.' }];
	}
	if (emptyCount === 0) return [];

	let kind: Finding['kind'] = 'slip';
	if (references.length > 0 || readsMore) {
		// With `?.` its writer expects rows that give nothing, and the sample may have missed the rest.
		kind = emptyCount > 1 && !(isSample && code.includes('?.')) ? 'gap' : 'doubt';
	}
	return [{ kind, message, remedy: `Correct the expression. ${OR_FALLBACK}` }];
}
