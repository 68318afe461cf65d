import type { IExecuteFunctions } from 'n8n-workflow';

import type { OutputFormat } from '../../../src/batch';
import { locatorPath } from '../runtime/options';
import { isBlank, RowError, rowParameter, type RowParameter } from '../templates';

/** The parameters that are read for each row: their labels and where n8n keeps them. */
const ROW_PARAMETERS = {
	prompt: ['Prompt', 'prompt'],
	systemPrompt: ['System Prompt', 'systemPrompt'],
	model: ['Model', 'model'],
	skipIf: ['Skip If', 'options.skipIf'],
	attachmentFields: ['Attachment Fields', 'options.binaryPropertyName'],
	attachmentUrls: ['Attachment URLs', 'options.attachmentUrls'],
	attachmentUrlType: ['Attachment URL Type', 'options.attachmentUrlType'],
	earlierTurns: ['Earlier Turns', 'options.earlierTurns'],
	maxTokens: ['Max Tokens', 'options.maxTokens'],
	temperature: ['Temperature', 'options.temperature'],
	reasoningEffort: ['Reasoning Effort', 'options.reasoningEffort'],
	requestParams: ['Request Parameters', 'options.requestParams'],
} as const;

export type RowParameterName = keyof typeof ROW_PARAMETERS;

/** The editor keeps these when 'Output Type' changes to Embedding. */
const IGNORED_BY_EMBEDDINGS = new Set([
	'earlierTurns',
	'maxTokens',
	'temperature',
	'reasoningEffort',
]);

export interface NamedParameter extends RowParameter {
	readonly label: string;
	/** Absent if the job ignores the parameter. */
	readonly path?: string;
}

export type RowParameters = Record<RowParameterName, NamedParameter>;

export const isRowParameter = (path: string) =>
	Object.values(ROW_PARAMETERS).some(([, rowPath]) => rowPath === path);

export function readRowParameters(node: IExecuteFunctions, output: OutputFormat): RowParameters {
	const entries = Object.entries(ROW_PARAMETERS).map(([name, [label, given]]) => {
		if (output.kind === 'embedding' && IGNORED_BY_EMBEDDINGS.has(name)) {
			return [name, { label, varies: false, value: () => undefined, text: () => '' }];
		}
		const path = name === 'model' ? locatorPath(node, given) : given;
		const parameter = rowParameter(node, path, undefined);
		if (!parameter.varies) return [name, { ...parameter, label, path }];
		const value = naming(label, (index) => parameter.value(index));
		const text = naming(label, (index) => parameter.text(index));
		return [name, { label, path, varies: true, value, text }];
	});
	return Object.fromEntries(entries) as RowParameters;
}

/** Puts the parameter's label in what a row fails with. */
function naming<Value>(label: string, read: (index: number) => Value) {
	return (index: number) => {
		try {
			return read(index);
		} catch (error) {
			if (!(error instanceof RowError)) throw error;
			throw new RowError(`In '${label}', ${error.message}`, error.remedy);
		}
	};
}

/** Whether 'Skip If' holds. A spreadsheet gives its booleans and numbers as text. */
export const isTrue = (value: unknown) =>
	typeof value === 'string'
		? !/^\s*(false|0)?\s*$/i.test(value)
		: Boolean(value) && !isBlank(value);
