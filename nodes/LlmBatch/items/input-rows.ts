import { setImmediate } from 'node:timers/promises';

import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { isUnset, LlmBatchInputError } from '../../../src/batch';
import type {
	BatchAdapter,
	BatchRequest,
	JobOptions,
	JobRow,
	OutputFormat,
} from '../../../src/batch';
import { locatorPath } from '../runtime/options';
import { rowParameter } from '../templates';
import { isBlank } from '../templates/is-blank';
import { AttachmentError, AttachmentReader } from './attachments';
import { checkPrompt } from './check-prompt';

/** Expressions that n8n must evaluate are slow, so the event loop gets a turn this often. */
const LONGEST_STRETCH_MS = 40;

/** An input item as the store keeps it. */
export type StoredItem = [json: INodeExecutionData['json'], binary?: INodeExecutionData['binary']];

/** One row for each input item, in order. The parameters are checked before the first is given. */
export async function* readInputRows(
	node: IExecuteFunctions,
	adapter: BatchAdapter,
	options: JobOptions & { output: OutputFormat },
): AsyncIterable<JobRow> {
	const items = node.getInputData();
	const inspection = checkPrompt(node, options);
	const attachments = AttachmentReader.of(node, adapter, options.output.kind === 'embedding');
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
