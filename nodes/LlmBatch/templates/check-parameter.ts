import type { IExecuteFunctions } from 'n8n-workflow';
import { checkExpression, type CheckRules } from './check-expression';
import { findStrayExpression } from './find-stray-expression';
import type { Check } from './finding';
import { chunksOf, isExpression } from './template';

/** Checks a parameter as the user wrote it: its text for stray code, and each expression on rows. */
export function checkParameter(context: IExecuteFunctions, raw: unknown, rules: CheckRules): Check {
	const stray = typeof raw === 'string' ? findStrayExpression(context, raw) : undefined;
	const check: Check = { givesContent: false, findings: stray ? [stray] : [] };
	for (const expression of chunksOf(raw).filter(isExpression)) {
		// One slip is enough, and finding each can take a whole sample.
		if (check.findings.some(({ kind }) => kind === 'slip')) break;
		const { givesContent, findings } = checkExpression(context, expression, rules);
		check.givesContent ||= givesContent;
		check.findings.push(...findings);
	}
	return check;
}
