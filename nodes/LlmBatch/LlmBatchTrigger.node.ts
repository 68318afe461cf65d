import type { INodeType, INodeTypeDescription, ITriggerFunctions } from 'n8n-workflow';

import { credentials, providerField, storeField } from './descriptions/connection';
import { channelOption } from './descriptions/job-options';
import { rowShapeOptions } from './descriptions/row-options';
import { optionsField, shownFor } from './descriptions/scope';
import { credentialTest } from './methods/credential-test';

export class LlmBatchTrigger implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'LLM Batch Trigger',
		name: 'llmBatchTrigger',
		icon: { light: 'file:llmBatch.svg', dark: 'file:llmBatch.dark.svg' },
		group: ['trigger'],
		version: 1,
		subtitle: '={{ $parameter.channel || $parameter.provider }}',
		description: 'Keeps submitted LLM Batch jobs going, and starts the workflow when one ends',
		eventTriggerDescription: 'Waiting for a submitted job to end',
		defaults: { name: 'LLM Batch Trigger' },
		inputs: [],
		outputs: ['main'],
		credentials,
		properties: [
			providerField,
			{
				...channelOption,
				description:
					"The 'Channel' that Submit Batch gives its jobs. Leave it empty to follow this workflow's own jobs.",
			},
			{
				displayName: 'Output',
				name: 'emit',
				type: 'options',
				noDataExpression: true,
				options: [
					{ name: 'Rows', value: 'rows', description: "The job's rows, answered" },
					{ name: 'Job', value: 'job', description: 'One job item, to pass to Get Results' },
				],
				default: 'rows',
			},
			storeField,
			optionsField([
				{
					displayName: 'Poll Interval (Seconds)',
					name: 'pollSeconds',
					type: 'number',
					typeOptions: { minValue: 1 },
					default: 60,
					description: 'The pause between checks',
				},
				...shownFor('/emit', ['rows'], rowShapeOptions),
			]),
		],
	};

	methods = { credentialTest };

	async trigger(this: ITriggerFunctions) {
		return (await import('./trigger/listen.js')).listen(this);
	}
}
