import { setImmediate } from 'node:timers/promises';

import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import {
	LlmBatchInputError,
	type BatchAdapter,
	type BatchRequest,
} from '../../../src/batch/contract';
import { isUnset, numberField, parseFields } from '../../../src/batch/job/fields';
import type { JobInput, JobRow } from '../../../src/batch/job/rows';
import type { JobOptions } from '../../../src/batch/job/settings';
import type { OutputFormat } from '../../../src/batch/output';
import { channelOption, jobOptions, pricingOptions } from '../descriptions/job-options';
import { addHint, formatCount, locatorPath, readOptions } from '../runtime/options';
import { inspectPrompt, rowParameter, type PromptInspection } from '../templates';
import { isBlank } from '../templates/is-blank';
import { AttachmentError, AttachmentReader } from './attachments';
import { readOutputFormat } from './output-format';

/** Expressions that n8n must evaluate are slow, so the event loop gets a turn this often. */
const LONGEST_STRETCH_MS = 40;

/** An input item as the store keeps it. */
export type StoredItem = [json: INodeExecutionData['json'], binary?: INodeExecutionData['binary']];

/** Kept with a job, so that Get Results can pair its rows within the same execution. */
export interface JobNote {
	source?: ReturnType<IExecuteFunctions['getInputSourceData']>;
}

export interface NodeJobInput extends JobInput {
	options: JobOptions & { output: OutputFormat };
	/** The input items that the job covers: all of them, or the test rows. */
	items: INodeExecutionData[];
}

export function readJobInput(node: IExecuteFunctions, adapter: BatchAdapter): NodeJobInput {
	const { testRows, ...given } = readOptions(node, [
		...jobOptions,
		...pricingOptions,
		channelOption,
	]);
	const options: NodeJobInput['options'] = { ...given, output: readOutputFormat(node) };
	const mode = node.getMode();
	let items = node.getInputData();

	const testCount = parseFields(numberField('Test Rows', { min: 1, whole: true }), testRows);
	if (testCount !== undefined && mode === 'manual') {
		const shown = `${formatCount(Math.min(testCount, items.length))} of ${formatCount(items.length)}`;
		addHint(node, `'Test Rows' is on: ${shown} rows were run. A production run takes them all.`);
		items = items.slice(0, testCount);
		options.deadlineMinutes = 0;
	}

	assertNoFixedExpression(node);
	const inspection = checkPrompt(node, options);
	const { id, name, parameters } = node.getNode();
	const executionId = node.getExecutionId();
	const note: JobNote = { source: node.getExecuteData().source?.main?.[0] ?? undefined };
	const runIndex = node.getWorkflowDataProxy(0).$thisRunIndex;
	return {
		items,
		options,
		rows: readRows(
			node,
			items,
			inspection,
			AttachmentReader.of(node, adapter, options.output.kind === 'embedding'),
		),
		origin: {
			workflowId: node.getWorkflow().id ?? '',
			nodeId: id || name,
			executionId,
			runKey: JSON.stringify([executionId, runIndex, parameters]),
			rerun: mode === 'manual' || mode === 'retry',
			note,
		},
	};
}

function checkPrompt(node: IExecuteFunctions, { reuse }: JobOptions): PromptInspection {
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

async function* readRows(
	node: IExecuteFunctions,
	items: INodeExecutionData[],
	inspection: PromptInspection,
	attachments?: AttachmentReader,
): AsyncIterable<JobRow> {
	const signal = node.getExecutionCancelSignal();
	const readRequest = requestReader(node);
	const skipIf = rowParameter(node, 'options.skipIf', false);
	let pauseAt = performance.now() + LONGEST_STRETCH_MS;

	for (const [index, { json, binary }] of items.entries()) {
		if (performance.now() > pauseAt) {
			await setImmediate(undefined, { signal });
			pauseAt = performance.now() + LONGEST_STRETCH_MS;
		}
		const data: StoredItem = binary ? [json, binary] : [json];
		if (isTrue(skipIf.value(index))) {
			yield { data, status: 'skipped', reason: "'Skip If' is true for this row" };
			continue;
		}
		const request = readRequest(index);
		try {
			if (attachments) request.attachments = await attachments.read(index);
		} catch (error) {
			if (!(error instanceof AttachmentError)) throw error;
			yield { data, status: 'error', reason: error.message };
			continue;
		}
		const isEmpty = !request.attachments?.length && inspection.isBlankRow(index, request.prompt);
		yield isEmpty
			? { data, status: 'skipped', reason: 'The row has nothing to put in the prompt' }
			: { data, request };
	}
}

/** A spreadsheet gives its booleans and numbers as text. */
const isTrue = (value: unknown) =>
	typeof value === 'string'
		? !/^\s*(false|0)?\s*$/i.test(value)
		: Boolean(value) && !isBlank(value);

/** The library checks the values, and names the field and the item of one that is wrong. */
function requestReader(node: IExecuteFunctions): (index: number) => BatchRequest {
	const model = rowParameter(node, locatorPath(node, 'model'), '');
	const prompt = rowParameter(node, 'prompt', '');
	const systemPrompt = rowParameter(node, 'systemPrompt', '');
	const option = (name: string) => rowParameter(node, `options.${name}`, undefined);
	const maxTokens = option('maxTokens');
	const temperature = option('temperature');
	const reasoningEffort = option('reasoningEffort');
	const params = jsonReader(node, 'requestParams', 'Request Parameters');
	const turns = jsonReader(node, 'earlierTurns', 'Earlier Turns');
	return (index) =>
		({
			prompt: prompt.text(index),
			model: model.text(index),
			systemPrompt: systemPrompt.text(index),
			maxTokens: maxTokens.value(index),
			temperature: temperature.value(index),
			reasoningEffort: reasoningEffort.text(index).trim().toLowerCase(),
			params: params(index),
			turns: turns(index),
		}) as BatchRequest;
}

/** Takes JSON text or a value from an expression. The same text gives the same object. */
function jsonReader(node: IExecuteFunctions, name: string, label: string) {
	const parameter = rowParameter(node, `options.${name}`, undefined);
	let last: { text: string; value: unknown } | undefined;
	return (index: number): unknown => {
		const text = parameter.value(index);
		if (isUnset(text)) return undefined;
		if (typeof text !== 'string') return text;
		try {
			if (text !== last?.text) last = { text, value: JSON.parse(text) };
			return last.value;
		} catch (error) {
			throw new LlmBatchInputError(
				`'${label}' is not valid JSON [item ${index}]: ${(error as Error).message}`,
				'Correct it, or build it with an expression that gives an object. Nothing was sent.',
			);
		}
	};
}
