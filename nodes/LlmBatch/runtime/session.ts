import type { IExecuteFunctions, ILoadOptionsFunctions, ITriggerFunctions } from 'n8n-workflow';

import {
	createAdapter,
	credentialKeyOf,
	getAdapterRegistration,
	LlmBatchInputError,
	systemClock,
	type BatchContext,
} from '../../../src/batch';
import { executionState } from './executions';
import { n8nFetch } from './fetch';
import { openStore, type StoreKind } from './store';

type NodeFunctions = IExecuteFunctions | ILoadOptionsFunctions | ITriggerFunctions;

export interface Connection {
	provider: string;
	store: StoreKind;
}

export function readConnection(node: IExecuteFunctions | ITriggerFunctions): Connection {
	const { provider, store } = node.getNode().parameters;
	return { provider, store } as Connection;
}

export async function openAdapter(node: NodeFunctions, provider: string, signal?: AbortSignal) {
	const registration = getAdapterRegistration(provider);
	const selected = node.getNode().credentials ?? {};
	const type = registration.connTypes.find((name) => selected[name]);
	if (!type) {
		throw new LlmBatchInputError(
			`No credential is selected for ${registration.displayName}`,
			`Select or create a credential of type ${registration.connTypes.join(' or ')}, or change 'Provider'.`,
		);
	}
	const fields = await node.getCredentials(type);
	const options = registration.readCredential(fields);
	const fetch = n8nFetch((request) => node.helpers.httpRequest(request), fields);
	return {
		adapter: await createAdapter(provider, { ...options, fetch, signal }, type),
		// The credential's id and not its key, so that a job survives the key being replaced.
		credentialKey: credentialKeyOf(provider, selected[type]?.id ?? '', options.baseUrl),
	};
}

/** Runs `work` with the node's store and vendor, and frees the vendor's connections afterwards. */
export async function withSession<Result>(
	node: NodeFunctions,
	{ provider, store: storeKind }: Connection,
	work: (context: BatchContext) => Promise<Result>,
	signal = 'getExecutionCancelSignal' in node ? node.getExecutionCancelSignal() : undefined,
): Promise<Result> {
	// The store's thread starts while the vendor's SDK loads.
	const [store, vendor] = await Promise.all([
		openStore(node, storeKind),
		openAdapter(node, provider, signal),
	]);
	try {
		return await work({
			...vendor,
			store,
			signal,
			clock: systemClock,
			warn: (message) => node.logger.warn(`LLM Batch: ${message}`),
			executionState: 'getExecutionDataById' in node ? (id) => executionState(node, id) : undefined,
		});
	} finally {
		await vendor.adapter.close();
	}
}
