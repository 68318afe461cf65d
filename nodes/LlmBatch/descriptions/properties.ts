import type { INodeProperties } from 'n8n-workflow';

import { providerField, storeField } from './connection';
import { channelOption, jobOptions, pricingOptions } from './job-options';
import { requestFields } from './request-fields';
import { requestOptions } from './request-options';
import {
	failOnPartialErrorOption,
	limitOption,
	rowShapeOptions,
	selectionOptions,
} from './row-options';
import { optionsField, shownFor, WITH_REQUESTS, type Operation } from './scope';
import { waitOptions, waitUntilField } from './wait-options';

const operationField: INodeProperties = {
	displayName: 'Operation',
	name: 'operation',
	type: 'options',
	noDataExpression: true,
	// eslint-disable-next-line n8n-nodes-base/node-param-options-type-unsorted-items -- in the order of a job's life
	options: [
		{
			name: 'Run Batch',
			value: 'run',
			action: 'Run rows through batch',
			description: 'Submit the rows, wait, and give them back answered',
		},
		{
			name: 'Submit Batch',
			value: 'submit',
			action: 'Submit rows as job',
			description: 'Start a job and go on at once with its ID',
		},
		{
			name: 'Wait for Job',
			value: 'wait',
			action: 'Wait for job',
			description: 'Keep a job going until it ends, or check it once',
		},
		{
			name: 'Get Results',
			value: 'getResults',
			action: 'Get job results',
			description: "Give a job's rows back, answered",
		},
		{
			name: 'Estimate Cost',
			value: 'estimate',
			action: 'Estimate batch cost',
			description: 'See the requests and their cost without sending anything',
		},
		{
			name: 'List Jobs',
			value: 'list',
			action: 'List jobs',
			description: "See this workflow's jobs, or a channel's, with their progress",
		},
		{
			name: 'Cancel Job',
			value: 'cancel',
			action: 'Cancel job',
			description: 'Stop a job and keep the answers that have finished',
		},
	],
	default: 'run',
};

const jobFields: INodeProperties[] = [
	{
		displayName: 'Job ID',
		name: 'jobId',
		type: 'resourceLocator',
		required: true,
		default: { mode: 'id', value: '={{ $json.jobId }}' },
		description: "A job's ID from Submit Batch, or the provider's own ID of a batch",
		typeOptions: { loadOptionsDependsOn: ['provider', 'store', 'pickerWorkflowId'] },
		modes: [
			{
				displayName: 'From List',
				name: 'list',
				type: 'list',
				placeholder: "Choose one of this workflow's jobs, or type a channel",
				typeOptions: { searchListMethod: 'searchJobs', searchable: true },
			},
			{ displayName: 'ID', name: 'id', type: 'string' },
		],
	},
	{
		// n8n does not tell a picker which workflow it is in, but the editor fills this in for it.
		displayName: 'Workflow ID',
		name: 'pickerWorkflowId',
		type: 'hidden',
		default: '={{ $workflow.id }}',
	},
];

const jobStatusOption: INodeProperties = {
	displayName: 'Job Status',
	name: 'jobStatus',
	type: 'options',
	options: [
		{ name: 'In Progress', value: 'in_progress' },
		{ name: 'Ended', value: 'ended' },
	],
	default: 'in_progress',
};

const fieldsOf = (operations: Operation[], fields: INodeProperties[]) =>
	shownFor('operation', operations, fields);

const optionsOf = (operations: Operation[], options: INodeProperties[]) =>
	shownFor('/operation', operations, options);

export const properties: INodeProperties[] = [
	providerField,
	operationField,
	...fieldsOf(WITH_REQUESTS, requestFields),
	...fieldsOf(['wait', 'getResults', 'cancel'], jobFields),
	...fieldsOf(['wait'], [waitUntilField]),
	storeField,
	{
		...optionsField([
			...optionsOf(WITH_REQUESTS, [...requestOptions, ...pricingOptions]),
			...optionsOf(['run', 'submit'], jobOptions),
			...optionsOf(['run', 'submit', 'list'], [channelOption]),
			...optionsOf(['run', 'wait'], waitOptions),
			...optionsOf(['run', 'getResults'], [...rowShapeOptions, failOnPartialErrorOption]),
			...optionsOf(['getResults'], selectionOptions),
			...optionsOf(['getResults', 'list'], [limitOption]),
			...optionsOf(['list'], [jobStatusOption]),
		]),
		displayOptions: { hide: { operation: ['cancel'] } },
	},
];
