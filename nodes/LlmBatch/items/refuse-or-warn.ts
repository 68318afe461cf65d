import type { IExecuteFunctions } from 'n8n-workflow';

import { LlmBatchInputError } from '../../../src/batch';
import { addHint } from '../runtime/hints';
import type { Finding } from '../templates';

export interface Verdict {
	/** The parameter as the editor names it, with its quotes. */
	label: string;
	finding: Finding;
	/** Whether the job makes sense without the value, if the finding is a gap. */
	isDispensable: boolean;
}

/** Refuses the job for the surest finding that calls for it, or else warns of each. */
export function refuseOrWarn(node: IExecuteFunctions, verdicts: Verdict[]): void {
	const refused =
		verdicts.find(({ finding }) => finding.kind === 'slip') ??
		verdicts.find(({ finding, isDispensable }) => finding.kind === 'gap' && !isDispensable);
	if (refused) {
		const { label, finding } = refused;
		throw new LlmBatchInputError(
			`${label} ${finding.message}`,
			`${finding.remedy} Nothing was sent.`,
		);
	}
	const warnings = verdicts.map(
		({ label, finding }) => `${label} ${finding.message}. ${finding.remedy}`,
	);
	for (const warning of new Set(warnings)) addHint(node, warning, 'warning');
}
