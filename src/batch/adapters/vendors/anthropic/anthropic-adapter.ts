import { Anthropic } from '@anthropic-ai/sdk/client';
import { z } from 'zod/v4';

import type { BatchStatus } from '../../../contract';
import { defineAdapter } from '../../base/define-adapter';
import { toBatchState } from '../../base/to-batch-state';
import { count, optionalText, pathSegment, timestamp } from '../../base/wire-fields';
import { createSdkClient } from '../../http/create-sdk-client';
import { payloadBody, type RequestBody } from '../../http/request-body';
import type { Send } from '../../http/transport';
import { DEFAULT_MAX_TOKENS, messagesCodec, readMessage, readResultLine } from './messages';

/** The API version that the SDK would ask for no longer takes `temperature`. */
const VERSION = { 'anthropic-version': '2023-06-01' };
const BATCHES = '/v1/messages/batches';

const batchSchema = z.object({
	id: z.string(),
	processing_status: z.string(),
	created_at: timestamp,
	archived_at: timestamp,
	request_counts: z
		.object({
			processing: count,
			succeeded: count,
			errored: count,
			canceled: count,
			expired: count,
		})
		.transform((counts) => {
			const failed = counts.errored + counts.canceled + counts.expired;
			return { ...counts, failed, total: counts.processing + counts.succeeded + failed };
		}),
});

const capability = z.object({ supported: z.boolean().nullish() }).nullish();
const modelSchema = z.object({
	id: z.string(),
	display_name: optionalText,
	capabilities: z.object({ batch: capability, structured_outputs: capability }).nullish(),
});

const batchPath = (batchId: string) => `${BATCHES}/${pathSegment(batchId, 'batch id')}`;

export const create = defineAdapter((transport) => {
	// With a key given, the SDK reads no profile file; the rest keeps `ANTHROPIC_*` variables out.
	const client = createSdkClient(
		transport,
		'ANTHROPIC_CUSTOM_HEADERS',
		(options) => new Anthropic({ ...options, webhookKey: null, openTelemetry: false }),
	);

	/** The SDK's typed methods hold a whole batch in memory, so its request method is used. */
	function call(method: 'get' | 'post' | 'delete', path: string, request?: RequestBody): Send {
		const headers = { ...VERSION, ...request?.headers };
		return (options) => client.request({ ...options, method, path, headers, body: request?.body });
	}

	async function list<Entry extends { id: string }>(
		action: string,
		path: string,
		entry: z.ZodType<Entry>,
		isPastTheEnd?: (entry: Entry) => boolean,
	): Promise<Entry[]> {
		const schema = z.object({ data: z.array(entry), has_more: z.boolean().nullish() });
		const pageCall = (cursor?: string) =>
			call('get', `${path}?limit=1000${cursor ? `&after_id=${encodeURIComponent(cursor)}` : ''}`);
		const pages = await transport.readPages(action, schema, pageCall, (page) => {
			const last = page.data.at(-1);
			return !page.has_more || (last && isPastTheEnd?.(last)) ? null : (last?.id ?? '');
		});
		return pages.flatMap(({ data }) => data);
	}

	return {
		allowsPerRequestModel: true,
		defaultMaxTokens: DEFAULT_MAX_TOKENS,
		framing: { open: '{"requests":[', separator: ',', close: ']}' },
		textCodec: messagesCodec,
		lineEncoder: () => (customId, body) => `{"custom_id":${customId},"params":${body}}`,
		readLine: readResultLine,
		readBody: readMessage,
		createCall: (payload) => call('post', BATCHES, payloadBody(payload, 'application/json')),
		cancelCall: (batchId) => call('post', `${batchPath(batchId)}/cancel`),
		ordinaryCall: (path, body) => call('post', path, body),

		async fetchBatch(batchId) {
			const path = batchPath(batchId);
			const batch = await transport.read('describe the batch', batchSchema, call('get', path));
			const { total, succeeded, failed, canceled, expired } = batch.request_counts;
			let status: BatchStatus = 'completed';
			if (batch.processing_status !== 'ended') status = 'in_progress';
			else if (canceled > 0) status = 'cancelled';
			else if (expired > 0) status = 'expired';
			// `results_url` names Anthropic's own host even behind a proxy, so it is not used.
			const download = call('get', `${path}/results`);
			return {
				state: toBatchState(status, { total, succeeded, failed }),
				cancelling: batch.processing_status === 'canceling',
				results: batch.archived_at ? null : { files: [{ download }] },
				removals: [call('delete', path)],
			};
		},

		// A batch has no label, so only its results can show whose it is.
		orphanLookup: 'results',
		findBatches: () => Promise.resolve([]),
		async listOrphanCandidates(requestCount, notBefore) {
			const tooOld = (batch: z.infer<typeof batchSchema>) =>
				(batch.created_at ?? notBefore) < notBefore;
			return (await list('list its batches', BATCHES, batchSchema, tooOld))
				.filter((batch) => !tooOld(batch) && batch.request_counts.total === requestCount)
				.map((batch) => ({
					batchId: batch.id,
					createdAt: batch.created_at ?? notBefore,
					ended: batch.processing_status === 'ended',
				}));
		},

		async listModels(output) {
			if (output === 'embedding') return [];
			return (await list('list its models', '/v1/models', modelSchema))
				.filter(({ capabilities: can }) => can?.batch?.supported !== false)
				.filter(
					({ capabilities: can }) =>
						output !== 'json' || can?.structured_outputs?.supported !== false,
				)
				.map(({ id, display_name: name }) => ({ id, displayName: name || id }));
		},
	};
});
