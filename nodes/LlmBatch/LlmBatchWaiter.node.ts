import type { IExecuteFunctions, INodeType, INodeTypeDescription } from 'n8n-workflow';

import { credentials, providerField, storeField } from './descriptions/connection';
import { credentialTest } from './methods/credential-test';

/** The steps of a parked wait. Only the workflows that `parking/` builds use this node. */
export class LlmBatchWaiter implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'LLM Batch Waiter',
		name: 'llmBatchWaiter',
		icon: { light: 'file:llmBatch.svg', dark: 'file:llmBatch.dark.svg' },
		group: ['transform'],
		version: 1,
		hidden: true,
		subtitle: '={{ $parameter.step }}',
		description: 'Waits for a job on behalf of an LLM Batch node',
		defaults: { name: 'LLM Batch Waiter' },
		inputs: ['main'],
		// eslint-disable-next-line n8n-nodes-base/node-class-description-outputs-wrong -- steps branch
		outputs: ['main', 'main'],
		credentials,
		properties: [
			providerField,
			storeField,
			{ displayName: 'Step', name: 'step', type: 'string', default: '' },
			{ displayName: 'Ticket', name: 'ticket', type: 'hidden', default: '' },
		],
	};

	methods = { credentialTest };

	async execute(this: IExecuteFunctions) {
		return (await import('./parking/steps.js')).runStep(this);
	}
}
