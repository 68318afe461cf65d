import { OpenAI } from 'openai/client';
import type { BatchCreateParams } from 'openai/resources/batches';
import { z } from 'zod/v4';

import {
	SECOND,
	type AdapterOptions,
	type BatchPayload,
	type BatchStatus,
	type ModelInfo,
	type OutputSpec,
} from '../../contract';
import { retry, type RetryPolicy } from '../../util/retry';
import type { BatchLabel, BatchSnapshot } from '../base-adapter';
import { timestamp, toBatchState } from '../batch-state';
import { embeddingsCodec } from '../codec/embeddings';
import { readCompatibleBody } from '../codec/http-result-line';
import { count, optionalText } from '../codec/result-item';
import {
	FileAdapter,
	hasLabel,
	metadataSchema,
	optionalFileId,
	toMetadata,
	type FileCalls,
} from '../file-adapter';
import { hasFault } from '../http/classify-failure';
import { jsonBody } from '../http/request-body';
import type { Send, Transport } from '../http/transport';
import { checkId, createdId } from '../ids';
import { isObject } from '../json';
import type { Vendor } from '../vendors';
import { routingHeaders, unwrapFileId } from './litellm';
import { readResponse } from './responses';
import { variants, type OpenAiVariant } from './variants';

const PAGE_SIZE = 100;
const EMBEDDINGS = embeddingsCodec('dimensions');
const ENDED: readonly BatchStatus[] = ['completed', 'failed', 'expired', 'cancelled'];
const NOT_FOR_TEXT =
	/embed|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|sora|davinci|babbage|turbo-instruct|orpheus/;

/** About five minutes in all. */
const PROCESSING_POLICY: RetryPolicy = {
	delays: [1, 2, 4, 8, ...Array<number>(19).fill(15)].map((seconds) => seconds * SECOND),
	shouldRetry: (error) => hasFault(error, 'rate_limit', 'not_found'),
};

const batchSchema = z.object({
	status: z.string().toLowerCase(),
	output_file_id: optionalFileId,
	error_file_id: optionalFileId,
	errors: z.unknown(),
	request_counts: z.object({ total: count, completed: count, failed: count }).nullish(),
});

const batchListSchema = z.object({
	data: z.array(
		z.object({
			id: z.string(),
			created_at: timestamp,
			input_file_id: optionalText,
			metadata: metadataSchema,
		}),
	),
	has_more: z.boolean().nullish(),
	// Groq's way of paging.
	paging: z.object({ next_cursor: optionalText }).nullish(),
});

const fileSchema = z.object({ status: optionalText, status_details: optionalText });
const modelListSchema = z.object({ data: z.array(z.object({ id: z.string(), created: count })) });

/** Every setting is given, so that none is taken from `OPENAI_*` variables. */
class IsolatedOpenAi extends OpenAI {
	constructor({ baseUrl, fetch }: Transport) {
		super({
			apiKey: 'added-by-the-transport',
			adminAPIKey: null,
			organization: null,
			project: null,
			webhookSecret: null,
			baseURL: baseUrl,
			logLevel: 'off',
			maxRetries: 0,
			fetch,
		});
		// No option turns off OPENAI_CUSTOM_HEADERS.
		this._options.defaultHeaders = undefined;
	}
}

export class OpenAiAdapter extends FileAdapter {
	protected override readonly uploadFields: Record<string, string>;
	protected readonly files: FileCalls = {
		upload:
			({ body, headers }, model) =>
			(options) => {
				const routing = this.variant.gateway ? routingHeaders(model) : {};
				return this.client
					.post('/files', { ...options, body, headers: { ...headers, ...routing } })
					.asResponse();
			},
		record: (id) => (options) => this.client.files.retrieve(id, options).asResponse(),
		content: (id) => (options) => this.client.files.content(id, options).asResponse(),
		delete: (id) => (options) => this.client.files.delete(id, options).asResponse(),
	};

	private readonly variant: OpenAiVariant;
	private readonly client: OpenAI;

	constructor(options: AdapterOptions, vendor: Vendor, variant: keyof typeof variants) {
		super(options, vendor, variants[variant].keyHeaders);
		this.variant = variants[variant];
		this.uploadFields = this.variant.uploadFields ?? {};
		this.client = (options.client as OpenAI | undefined) ?? new IsolatedOpenAi(this.transport);
	}

	async listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]> {
		const { data } = await this.transport.read('list its models', modelListSchema, (options) =>
			this.client.get('/models', options).asResponse(),
		);
		const suits = (id: string) =>
			output === 'embedding'
				? this.variant.gateway || id.includes('embed')
				: !(this.variant.gateway ? /embed/ : NOT_FOR_TEXT).test(id);
		return data
			.filter(({ id }) => suits(id))
			.sort((a, b) => b.created - a.created)
			.map(({ id }) => ({ id, displayName: id }));
	}

	protected codec(output: OutputSpec) {
		return output.kind === 'embedding' ? EMBEDDINGS : this.variant.codec;
	}

	protected lineEncoder(output: OutputSpec) {
		const middle = `,"method":"POST","url":"/v1${this.path(output)}","body":`;
		return (customId: string, body: string) => `{"custom_id":${customId}${middle}${body}}`;
	}

	protected readBody(body: unknown) {
		return (isObject(body) && readResponse(body)) || readCompatibleBody(body);
	}

	protected override async awaitUpload(fileId: string): Promise<void> {
		if (!this.variant.processesUploads) return;
		const { transport } = this;
		const check = async () => {
			const file = await transport.read(
				'describe the upload',
				fileSchema,
				this.files.record(fileId),
			);
			const status = file.status?.toLowerCase() ?? 'processed';
			if (status === 'error') {
				const reason = file.status_details ?? 'no reason given';
				throw transport.error(`${transport.subject} refused the batch file: ${reason}`, 'invalid');
			}
			if (status !== 'processed') {
				throw transport.error(
					`${transport.subject} is still processing the batch file`,
					'rate_limit',
				);
			}
		};
		await retry(check, PROCESSING_POLICY, transport.clock, transport.signal);
	}

	protected createCall({ output }: BatchPayload, label: BatchLabel, inputRef: string) {
		const endpoint = (this.variant.endpointPrefix ?? '/v1') + this.path(output);
		const body = {
			input_file_id: inputRef,
			endpoint: endpoint as BatchCreateParams['endpoint'],
			completion_window: '24h',
			...(!this.variant.gateway && { metadata: toMetadata(label) }),
			...this.variant.createFields,
		} satisfies BatchCreateParams;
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

	protected ordinaryCall(body: string, _model: string, output: OutputSpec): Send {
		return (options) =>
			this.client.post(this.path(output), { ...options, ...jsonBody(body) }).asResponse();
	}

	protected async findBatches(label: BatchLabel, notBefore: number, inputRef: string | null) {
		const { gateway, listsNewestFirst } = this.variant;
		if (gateway && !inputRef) {
			throw this.transport.error(
				'A batch at this endpoint is found only by its upload',
				'unsupported',
				{
					remedy: 'Pass the id of the uploaded file.',
				},
			);
		}
		const upload = inputRef ? unwrapFileId(inputRef) : undefined;
		let cursorName = 'after';

		return await this.listAll(async (cursor) => {
			const query = { limit: PAGE_SIZE, [cursorName]: cursor, model: upload?.model };
			const page = await this.transport.read('list its batches', batchListSchema, (options) =>
				this.client.get('/batches', { ...options, query }).asResponse(),
			);
			const entries = page.data
				.filter(
					({ metadata, input_file_id: fileId }) =>
						hasLabel(metadata, label) || (fileId && unwrapFileId(fileId).id === upload?.id),
				)
				.map(({ id, created_at: createdAt }) => ({ id, createdAt }));

			if (page.paging?.next_cursor) {
				cursorName = 'cursor';
				return { entries, next: page.paging.next_cursor };
			}
			const last = page.data.at(-1);
			const farEnough = listsNewestFirst && (last?.created_at ?? Infinity) < notBefore;
			const hasMore = page.has_more ?? (!page.paging && page.data.length >= PAGE_SIZE);
			return { entries, next: hasMore && !farEnough ? (last?.id ?? '') : null };
		});
	}

	private path(output: OutputSpec) {
		return output.kind === 'embedding' ? '/embeddings' : this.variant.path;
	}
}
