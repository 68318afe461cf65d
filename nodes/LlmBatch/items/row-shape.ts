import type { IDataObject, INodeExecutionData } from 'n8n-workflow';
import { z } from 'zod/v4';

import { compileOutput, LlmBatchInputError, parseFields } from '../../../src/batch';
import type { OutputFormat, ResultRow } from '../../../src/batch';

const fieldName = (label: string, fallback: string) => {
	const rule = `'${label}' must be a field name`;
	return z
		.string(rule)
		.trim()
		.refine((name) => name !== '' && name !== '__proto__', rule)
		.default(fallback);
};

const rowOptions = z
	.object({
		outputField: fieldName('Output Field', 'output'),
		metadataField: fieldName('Metadata Field', 'llmBatch'),
		outputPlacement: z
			.enum(['nested', 'columns'], "'Output Placement' must be nested or columns")
			.default('nested'),
		metadata: z
			.enum(['full', 'status', 'none'], "'Metadata' must be full, status or none")
			.default('full'),
		includeInputFields: z
			.enum(['all', 'selected', 'none'], "'Include Input Fields' must be all, selected or none")
			.optional(),
		inputFields: z
			.union(
				[z.string().transform((list) => list.split(',')), z.array(z.string())],
				"'Input Fields to Include' must be field names",
			)
			.transform((names) => names.map((name) => name.trim()).filter(Boolean))
			.default([]),
		failOnPartialError: z.boolean("'Fail if Any Row Fails' must be true or false").default(false),
	})
	.refine(
		({ outputField, metadataField, metadata }) =>
			metadata === 'none' || outputField !== metadataField,
		"'Output Field' and 'Metadata Field' must differ",
	)
	.refine(
		({ includeInputFields, inputFields }) =>
			includeInputFields !== 'selected' || inputFields.length > 0,
		"'Input Fields to Include' must name a field when 'Include Input Fields' is Selected",
	);

export type RowOptions = z.output<typeof rowOptions>;

export const parseRowOptions = (options: unknown): RowOptions => parseFields(rowOptions, options);

/** The input fields to keep, or undefined for all. Naming some is taken as selecting them. */
function keptFields({ includeInputFields, inputFields }: RowOptions): string[] | undefined {
	if (includeInputFields === 'none') return [];
	return includeInputFields === 'all' || inputFields.length === 0 ? undefined : inputFields;
}

export function findUnknownKeptField(options: RowOptions, items: INodeExecutionData[]) {
	return keptFields(options)?.find((name) => !items.some(({ json }) => Object.hasOwn(json, name)));
}

/** Builds a row's JSON from its input fields and its result. */
export type RowShape = (input: IDataObject, row: ResultRow) => IDataObject;

/** `output` is left out for a batch made elsewhere, whose format is not known. */
export async function rowShape(options: RowOptions, output?: OutputFormat): Promise<RowShape> {
	const { outputField, metadataField, metadata: detail } = options;
	const spreads = options.outputPlacement === 'columns';
	const columns = spreads && output ? (await compileOutput(output)).columns : null;
	if (detail !== 'none' && columns?.includes(metadataField)) {
		throw new LlmBatchInputError(
			`The answer has a field '${metadataField}', which is also the 'Metadata Field'`,
			'Rename one of them.',
		);
	}
	const kept = keptFields(options);

	return (input, { output: answer, metadata }) => {
		const json = kept ? pick(input, kept) : { ...input };
		const isSkipped = metadata.status === 'skipped';
		const isObject = typeof answer === 'object' && answer !== null && !Array.isArray(answer);
		if (columns || (spreads && isObject)) {
			const values: IDataObject = isSkipped ? input : isObject ? answer : {};
			for (const name of columns ?? []) json[name] = ownValue(values, name);
			// A key that the schema does not name is the model's own idea, and replaces no input field.
			for (const name of isObject ? Object.keys(answer) : []) {
				if (!(name in json) && !(name in input)) json[name] = values[name];
			}
		} else {
			json[outputField] = isSkipped ? ownValue(input, outputField) : answer;
		}
		if (detail !== 'none') json[metadataField] = detail === 'full' ? metadata : metadata.status;
		return json;
	};
}

const pick = (values: IDataObject, names: string[]): IDataObject =>
	Object.fromEntries(
		names.filter((name) => Object.hasOwn(values, name)).map((name) => [name, values[name]]),
	);

const ownValue = (values: IDataObject, name: string) =>
	Object.hasOwn(values, name) ? (values[name] ?? null) : null;
