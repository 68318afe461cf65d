import type { IExecuteFunctions } from 'n8n-workflow';

import { LlmBatchInputError, type JobOptions } from '../../../src/batch';
import { addHint } from '../runtime/hints';
import { inspectPrompt, type PromptInspection } from '../templates';

/** Refuses, or warns of, the mistakes in a prompt that would waste money. */
export function checkPrompt(node: IExecuteFunctions, { reuse }: JobOptions): PromptInspection {
	assertNoFixedExpression(node);
	const prompt = inspectPrompt(node, 'prompt');
	const metadataField = node.getNodeParameter('options.metadataField', 0, 'llmBatch') as string;
	const inspections = { Prompt: prompt, 'System Prompt': inspectPrompt(node, 'systemPrompt') };
	for (const [label, inspection] of Object.entries(inspections)) {
		const unknown = inspection.unknownField();
		if (unknown) {
			const guess = unknown.nearMatch === null ? '' : `Did you mean '${unknown.nearMatch}'? `;
			throw new LlmBatchInputError(
				`'${label}' reads the field '${unknown.field}', which no row has`,
				`${guess}Correct the name, or give the expression a fallback with ??. Nothing was sent.`,
			);
		}
		const changing = reuse === 'never' ? null : inspection.defeatsReuse(metadataField);
		if (changing) {
			const hint = `'${label}' holds ${changing}, which changes from run to run. That defeats reuse: a second run pays for every row again.`;
			addHint(node, hint, 'warning');
		}
	}
	return prompt;
}

/** The parameters that would take a pasted expression as text, and go wrong with no error. */
const TEXT_PARAMETERS = {
	Prompt: 'prompt',
	'System Prompt': 'systemPrompt',
	'Skip If': 'options.skipIf',
};

function assertNoFixedExpression(node: IExecuteFunctions): void {
	for (const [label, name] of Object.entries(TEXT_PARAMETERS)) {
		const raw = node.getNodeParameter(name, 0, '', { rawExpressions: true });
		if (typeof raw !== 'string' || raw.startsWith('=') || !/\{\{\s*\$/.test(raw)) continue;
		throw new LlmBatchInputError(
			`'${label}' holds an expression but is set to Fixed, so every row would get the same text`,
			`Switch '${label}' to Expression. Nothing was sent.`,
		);
	}
}
