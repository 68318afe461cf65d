import type { IExecuteFunctions } from 'n8n-workflow';

import { compileOutput, type JobOptions, type OutputFormat } from '../../../src/batch';
import { addHint } from '../runtime/hints';
import { checkParameter, chunksOf, excerpt, inspectPrompt } from '../templates';
import { readRaw, RowError, spread, type Finding } from '../templates';
import { checkBinaryFields } from './attachments/binary-fields';
import { refuseOrWarn } from './refuse-or-warn';
import { isTrue, type RowParameterName, type RowParameters } from './row-parameters';

const ATTACHMENTS: RowParameterName[] = ['attachmentFields', 'attachmentUrls'];

/** The parameters through which a row's content reaches the model. */
const CONTENT: RowParameterName[] = ['prompt', 'systemPrompt', 'earlierTurns', ...ATTACHMENTS];

/**
 * Refuses, before any row is read, what would buy every row without its content. A field that no
 * row has is a slip if a similar name exists or the rows give nothing else, and a warning if not.
 */
export async function checkRowParameters(
	node: IExecuteFunctions,
	parameters: RowParameters,
	options: JobOptions & { output: OutputFormat },
): Promise<void> {
	const raws = Object.entries(parameters).map(
		([name, { path }]) => [name as RowParameterName, path && readRaw(node, path)] as const,
	);
	const metadataField = node.getNodeParameter('options.metadataField', 0, 'llmBatch') as string;
	const outputField = node.getNodeParameter('options.outputField', 0, 'output') as string;
	const { columns } = await compileOutput(options.output);
	// 'Skip If' is meant to read the answers of an earlier run, which the first run does not have.
	const answerNames = [outputField, metadataField, ...(columns ?? [])].flatMap((name) => [
		name,
		...String(name).split('.'),
	]);

	function isSkipped(index: number): boolean {
		try {
			return isTrue(parameters.skipIf.value(index));
		} catch (error) {
			if (error instanceof RowError) return false;
			throw error;
		}
	}

	const checks = raws.map(([name, raw]) => {
		const isCondition = name === 'skipIf';
		const expected = isCondition ? answerNames : [];
		const check = checkParameter(node, raw, { isCondition, isSkipped, expected });
		if (isCondition) check.findings.push(...findFixedCondition(raw));
		if (name === 'attachmentFields' && !parameters[name].varies) {
			const files = checkBinaryFields(node, parameters[name].value(0));
			return { name, ...files, findings: [...check.findings, ...files.findings] };
		}
		return { name, ...check };
	});

	const givesContent = (names: RowParameterName[]) =>
		checks.some((check) => check.givesContent && names.includes(check.name));
	// Under a prompt that reads the row, a row that gives it nothing is skipped unless it has a file.
	const carriers = inspectPrompt(node, 'prompt').readsRow
		? ['prompt' as const, ...ATTACHMENTS]
		: CONTENT;
	const verdicts = checks.flatMap(({ name, findings }) =>
		findings.map((finding) => ({
			label: `'${parameters[name].label}'`,
			finding,
			isDispensable:
				!CONTENT.includes(name) ||
				givesContent(carriers) ||
				spread([...node.getInputData().keys()]).every(isSkipped),
		})),
	);
	refuseOrWarn(node, verdicts);

	if (options.reuse === 'never') return;
	for (const name of ['prompt', 'systemPrompt'] as const) {
		const changing = inspectPrompt(node, name).defeatsReuse(metadataField);
		if (!changing) continue;
		const hint = `'${parameters[name].label}' holds ${changing}, which changes from run to run. That defeats reuse: a second run pays for every row again.`;
		addHint(node, hint, 'warning');
	}
}

/** Text in 'Skip If' counts as true, whatever the row holds. */
function findFixedCondition(raw: unknown): Finding[] {
	if (typeof raw !== 'string' && raw !== true) return [];
	const chunks = chunksOf(raw);
	const text =
		chunks.length > 0
			? chunks.map((chunk) => (chunk.type === 'text' ? chunk.source : '')).join('')
			: String(raw).replace(/^=/, '');
	if (!isTrue(text)) return [];
	return [
		{
			kind: 'slip',
			message: `holds the plain text '${excerpt(text.trim())}', so every row would be skipped`,
			remedy:
				"Set it to Expression, with the whole condition inside the braces, as in {{ $json.status === 'done' }}.",
		},
	];
}
