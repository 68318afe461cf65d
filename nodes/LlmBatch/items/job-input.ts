import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { numberField, parseFields } from '../../../src/batch';
import type { BatchAdapter, JobInput, JobOptions, OutputFormat } from '../../../src/batch';
import { channelOption, jobOptions, pricingOptions } from '../descriptions/job-options';
import { addHint, formatCount } from '../runtime/hints';
import { locatorPath, readOptions } from '../runtime/options';
import { rowParameter } from '../templates';
import { readInputRows } from './input-rows';
import { readOutputFormat } from './output-format';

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
	const isTest = testCount !== undefined && mode === 'manual';
	if (isTest) {
		const shown = `${formatCount(Math.min(testCount, items.length))} of ${formatCount(items.length)}`;
		addHint(node, `'Test Rows' is on: ${shown} rows were run. A production run takes them all.`);
		items = items.slice(0, testCount);
		options.tier = 'standard';
	}

	const { id, name, parameters } = node.getNode();
	const executionId = node.getExecutionId();
	const note: JobNote = { source: node.getExecuteData().source?.main?.[0] ?? undefined };
	const runIndex = node.getWorkflowDataProxy(0).$thisRunIndex;
	return {
		items,
		options,
		rows: firstRows(readInputRows(node, adapter, options), items.length),
		origin: {
			workflowId: node.getWorkflow().id ?? '',
			nodeId: id || name,
			executionId,
			runKey: JSON.stringify([executionId, runIndex, parameters]),
			fromEditor: mode === 'manual',
			rerun: mode === 'manual' || mode === 'retry',
			isTest,
			note,
		},
	};
}

async function* firstRows<Row>(rows: AsyncIterable<Row>, count: number) {
	for await (const row of rows) {
		yield row;
		if (--count === 0) return;
	}
}

/** The longest in common use, assumed for a model that is not known. */
const USUAL_VECTOR_LENGTH = 3072;

/** How many numbers each answer will hold. */
export function readVectorLength(
	node: IExecuteFunctions,
	adapter: BatchAdapter,
	output: OutputFormat,
) {
	if (output.kind !== 'embedding') return 0;
	const model = adapter.resolveRequestModel(
		rowParameter(node, locatorPath(node, 'model'), '').text(0),
	);
	return output.dimensions ?? adapter.embeddingDimensions?.(model) ?? USUAL_VECTOR_LENGTH;
}
