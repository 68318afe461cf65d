import { OpenAI } from 'openai/client';
import type { BatchCreateParams } from 'openai/resources/batches';
import { z } from 'zod/v4';

import type { BatchPayload, BatchStatus, ModelInfo, OutputSpec } from '../../../contract';
import { isObject } from '../../../output/json';
import type { BatchLabel, BatchSnapshot } from '../../base/base-adapter';
import {
	FileAdapter,
	hasLabel,
	listedBatch,
	toMetadata,
	type FileCalls,
} from '../../base/file-adapter';
import { checkId, createdId, optionalFileId } from '../../base/ids';
import { count, optionalText } from '../../base/reply-fields';
import { toBatchState } from '../../base/to-batch-state';
import { embeddingsCodec } from '../../codec/embeddings';
import { readCompatibleBody } from '../../codec/read-compatible-body';
import type { RequestCodec } from '../../codec/request-codec';
import type { AdapterSetup } from '../../config/vendor';
import { listAll } from '../../http/list-all';
import type { RequestBody } from '../../http/request-body';
import { createSdkClient } from '../../http/create-sdk-client';
import type { Send } from '../../http/transport';
import { readResponse } from './responses';
import { unwrapFileId } from './unwrap-file-id';

const PAGE_SIZE = 100;
const ENDED: readonly BatchStatus[] = ['completed', 'failed', 'expired', 'cancelled'];
const NOT_FOR_TEXT =
	/embed|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|sora|davinci|babbage|turbo-instruct|orpheus/;

const batchSchema = z.object({
	status: z.string().toLowerCase(),
	output_file_id: optionalFileId,
	error_file_id: optionalFileId,
	errors: z.unknown(),
	request_counts: z.object({ total: count, completed: count, failed: count }).nullish(),
});

const batchListSchema = z.object({
	data: z.array(listedBatch.extend({ input_file_id: optionalText })),
	has_more: z.boolean().nullish(),
	// Some services page this way instead.
	paging: z.object({ next_cursor: optionalText }).nullish(),
});

const modelListSchema = z.object({ data: z.array(z.object({ id: z.string(), created: count })) });

/** OpenAI's batch API, as OpenAI and the services that copy it serve it. */
export abstract class CompatibleAdapter extends FileAdapter {
	protected override readonly embeddingCodec = embeddingsCodec('dimensions');
	/** Where the newest batch is known to come first, a lookup can stop early. */
	protected readonly listsNewestFirst: boolean = false;
	protected readonly files: FileCalls = {
		upload: (request, model) => (options) => {
			const headers = { ...request.headers, ...this.uploadHeaders?.(model) };
			return this.client.post('/files', { ...options, ...request, headers }).asResponse();
		},
		record: (id) => (options) => this.client.files.retrieve(id, options).asResponse(),
		content: (id) => (options) => this.client.files.content(id, options).asResponse(),
		delete: (id) => (options) => this.client.files.delete(id, options).asResponse(),
	};

	private readonly client: OpenAI;

	constructor(setup: AdapterSetup) {
		super(setup);
		// Every setting is given, so that none is taken from `OPENAI_*` variables.
		const unset = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
		this.client = createSdkClient(
			this.transport,
			'OPENAI_CUSTOM_HEADERS',
			(options) => new OpenAI({ ...options, ...unset }),
		);
	}

	protected uploadHeaders?(model: string): Record<string, string>;

	async listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]> {
		const { data } = await this.transport.read('list its models', modelListSchema, (options) =>
			this.client.models.list(options).asResponse(),
		);
		return data
			.filter(({ id }) => this.suitsOutput(id, output))
			.sort((a, b) => b.created - a.created)
			.map(({ id }) => ({ id, displayName: id }));
	}

	protected suitsOutput(model: string, output?: OutputSpec['kind']): boolean {
		return output === 'embedding' ? model.includes('embed') : !NOT_FOR_TEXT.test(model);
	}

	protected lineEncoder({ path }: RequestCodec) {
		const middle = `,"method":"POST","url":"/v1${path}","body":`;
		return (customId: string, body: string) => `{"custom_id":${customId}${middle}${body}}`;
	}

	protected readBody(body: unknown) {
		return (isObject(body) && readResponse(body)) || readCompatibleBody(body);
	}

	protected createFields(path: string, label: BatchLabel): { endpoint: string; metadata?: object } {
		return { endpoint: `/v1${path}`, metadata: toMetadata(label) };
	}

	protected createCall({ output }: BatchPayload, label: BatchLabel, inputRef: string) {
		const fields = this.createFields(this.codec(output).path, label);
		const body = {
			input_file_id: inputRef,
			completion_window: '24h',
			...fields,
		} as BatchCreateParams;
		const send: Send = (options) => this.client.batches.create(body, options).asResponse();
		return { send, batchId: createdId };
	}

	protected async fetchBatch(batchId: string): Promise<BatchSnapshot> {
		checkId(batchId, 'batch id');
		const batch = await this.transport.read('describe the batch', batchSchema, (options) =>
			this.client.batches.retrieve(batchId, options).asResponse(),
		);
		const { total = 0, completed = 0, failed = 0 } = batch.request_counts ?? {};
		const status = ENDED.find((ended) => ended === batch.status.replace('canceled', 'cancelled'));
		return {
			state: toBatchState(status, { total, succeeded: completed, failed }, batch.errors),
			cancelling: batch.status === 'cancelling',
			...this.resultFiles(batch.output_file_id, batch.error_file_id),
		};
	}

	protected cancelCall(batchId: string): Send {
		checkId(batchId, 'batch id');
		return (options) => this.client.batches.cancel(batchId, options).asResponse();
	}

	protected ordinaryCall(path: string, body: RequestBody): Send {
		return (options) => this.client.post(path, { ...options, ...body }).asResponse();
	}

	protected async findBatches(label: BatchLabel, notBefore: number, inputRef: string | null) {
		const upload = inputRef ? unwrapFileId(inputRef) : undefined;
		const isOurUpload = (id?: string | null) => id && unwrapFileId(id).id === upload?.id;
		let cursorName = 'after';

		return await listAll(this.transport, async (cursor) => {
			const query = { limit: PAGE_SIZE, [cursorName]: cursor, model: upload?.model };
			const page = await this.transport.read('list its batches', batchListSchema, (options) =>
				this.client.get('/batches', { ...options, query }).asResponse(),
			);
			const entries = page.data
				.filter((batch) => hasLabel(batch, label) || isOurUpload(batch.input_file_id))
				.map(({ id, created_at: createdAt }) => ({ id, createdAt }));

			if (page.paging?.next_cursor) {
				cursorName = 'cursor';
				return { entries, next: page.paging.next_cursor };
			}
			const last = page.data.at(-1);
			const farEnough = this.listsNewestFirst && (last?.created_at ?? Infinity) < notBefore;
			const hasMore = page.has_more ?? (!page.paging && page.data.length >= PAGE_SIZE);
			return { entries, next: hasMore && !farEnough ? (last?.id ?? '') : null };
		});
	}
}
