import type { IExecuteFunctions } from 'n8n-workflow';
import { checkExpression, type CheckRules } from './check-expression';
import { findStrayExpression } from './find-stray-expression';
import type { Check } from './finding';
import { chunksOf, isExpression } from './template';

/** Checks a parameter as the user wrote it: its text for stray code, and each expression on rows. */
export function checkParameter(context: IExecuteFunctions, raw: unknown, rules: CheckRules): Check {
	const stray = typeof raw === 'string' ? findStrayExpression(context, raw) : undefined;
	const checks = chunksOf(raw)
		.filter(isExpression)
		.map((expression) => checkExpression(context, expression, rules));
	return {
		givesContent: checks.some(({ givesContent }) => givesContent),
		findings: [...(stray ? [stray] : []), ...checks.flatMap(({ findings }) => findings)],
	};
}
