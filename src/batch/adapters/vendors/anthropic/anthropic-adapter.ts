import { Anthropic } from '@anthropic-ai/sdk/client';
import { z } from 'zod/v4';

import type {
	BatchPayload,
	BatchStatus,
	ModelInfo,
	OrphanCandidate,
	OutputSpec,
} from '../../../contract';
import { BaseAdapter, type BatchSnapshot } from '../../base/base-adapter';
import { createdId, pathSegment } from '../../base/ids';
import { count, optionalText, timestamp } from '../../base/reply-fields';
import { toBatchState } from '../../base/to-batch-state';
import type { AdapterSetup } from '../../config/vendor';
import { listAll } from '../../http/list-all';
import { payloadBody, type RequestBody } from '../../http/request-body';
import { createSdkClient } from '../../http/create-sdk-client';
import { sendingTimeout, type Send } from '../../http/transport';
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

export class AnthropicAdapter extends BaseAdapter {
	override readonly allowsPerRequestModel = true;
	override readonly defaultMaxTokens = DEFAULT_MAX_TOKENS;
	override readonly orphanLookup = 'results';
	override readonly framing = { open: '{"requests":[', separator: ',', close: ']}' };

	protected readonly textCodec = messagesCodec;
	protected readonly readLine = readResultLine;
	protected readonly readBody = readMessage;

	private readonly client: Anthropic;

	constructor(setup: AdapterSetup) {
		super(setup);
		// With a key given, the SDK reads no profile file; the rest keeps `ANTHROPIC_*` variables out.
		this.client = createSdkClient(
			this.transport,
			'ANTHROPIC_CUSTOM_HEADERS',
			(options) => new Anthropic({ ...options, webhookKey: null, openTelemetry: false }),
		);
	}

	override async listOrphanCandidates(
		requestCount: number,
		notBefore: number,
	): Promise<OrphanCandidate[]> {
		const tooOld = (batch: z.infer<typeof batchSchema>) =>
			(batch.created_at ?? notBefore) < notBefore;
		return (await this.list('list its batches', BATCHES, batchSchema, tooOld))
			.filter((batch) => !tooOld(batch) && batch.request_counts.total === requestCount)
			.map((batch) => ({
				batchId: batch.id,
				createdAt: batch.created_at ?? notBefore,
				ended: batch.processing_status === 'ended',
			}));
	}

	async listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]> {
		if (output === 'embedding') return [];
		return (await this.list('list its models', '/v1/models', modelSchema))
			.filter(({ capabilities }) => capabilities?.batch?.supported !== false)
			.filter(
				({ capabilities }) =>
					output !== 'json' || capabilities?.structured_outputs?.supported !== false,
			)
			.map(({ id, display_name: name }) => ({ id, displayName: name || id }));
	}

	protected lineEncoder() {
		return (customId: string, body: string) => `{"custom_id":${customId},"params":${body}}`;
	}

	/** A batch has no label, so only its results can show whose it is. */
	protected findBatches() {
		return Promise.resolve([]);
	}

	protected createCall(payload: BatchPayload) {
		return {
			send: this.call('post', BATCHES, payloadBody(payload, 'application/json')),
			timeoutMs: sendingTimeout(payload.byteLength),
			batchId: createdId,
		};
	}

	protected async fetchBatch(batchId: string): Promise<BatchSnapshot> {
		const path = batchPath(batchId);
		const send = this.call('get', path);
		const batch = await this.transport.read('describe the batch', batchSchema, send);
		const { total, succeeded, failed, canceled, expired } = batch.request_counts;
		let status: BatchStatus = 'completed';
		if (batch.processing_status !== 'ended') status = 'in_progress';
		else if (canceled > 0) status = 'cancelled';
		else if (expired > 0) status = 'expired';
		return {
			state: toBatchState(status, { total, succeeded, failed }),
			cancelling: batch.processing_status === 'canceling',
			// `results_url` names Anthropic's own host even behind a proxy, so it is not used.
			results: batch.archived_at
				? null
				: { files: [{ download: this.call('get', `${path}/results`) }] },
			removals: [this.call('delete', path)],
		};
	}

	protected cancelCall(batchId: string): Send {
		return this.call('post', `${batchPath(batchId)}/cancel`);
	}

	protected ordinaryCall(path: string, body: RequestBody): Send {
		return this.call('post', path, body);
	}

	/** The SDK's typed methods hold a whole batch in memory, so its request method is used. */
	private call(method: 'get' | 'post' | 'delete', path: string, request?: RequestBody): Send {
		const headers = { ...VERSION, ...request?.headers };
		return (options) =>
			this.client.request({ ...options, method, path, headers, body: request?.body }).asResponse();
	}

	private list<T extends { id: string }>(
		action: string,
		path: string,
		entry: z.ZodType<T>,
		isPastTheEnd?: (entry: T) => boolean,
	): Promise<T[]> {
		const schema = z.object({ data: z.array(entry), has_more: z.boolean().nullish() });
		return listAll(this.transport, async (cursor) => {
			const query = new URLSearchParams({ limit: '1000', ...(cursor && { after_id: cursor }) });
			const send = this.call('get', `${path}?${query.toString()}`);
			const { data, has_more: hasMore } = await this.transport.read(action, schema, send);
			const last = data.at(-1);
			const done = !hasMore || (last && isPastTheEnd?.(last));
			return { entries: data, next: done ? null : (last?.id ?? '') };
		});
	}
}

const batchPath = (batchId: string) => `${BATCHES}/${pathSegment(batchId, 'batch id')}`;
