import { z } from 'zod/v4';

import type { BatchPayload, BatchStatus, ModelInfo, OutputSpec } from '../../../contract';
import { BaseAdapter, type BatchLabel, type BatchSnapshot } from '../../base/base-adapter';
import { checkId, idSchema, pathSegment } from '../../base/ids';
import { count, optionalText, timestamp } from '../../base/reply-fields';
import { toBatchState } from '../../base/to-batch-state';
import { listAll } from '../../http/list-all';
import { jsonBody, payloadBody, type RequestBody } from '../../http/request-body';
import { sendingTimeout, type Call } from '../../http/transport';
import { embedCodec, generateCodec, readResponse, readResultLine } from './generate-content';

const STATUSES = new Map<string, BatchStatus>([
	['SUCCEEDED', 'completed'],
	['FAILED', 'failed'],
	['EXPIRED', 'expired'],
	['CANCELLED', 'cancelled'],
]);

type Collection = 'batches' | 'files' | 'models';

const bareId = (collection: Collection, name: string) =>
	name.startsWith(`${collection}/`) ? name.slice(collection.length + 1) : name;

const NOUNS = { batches: 'batch id', files: 'file id', models: 'model name' };

/** Takes `batches/abc` or `abc`. A colon is encoded, or it would name a method. */
const resourcePath = (collection: Collection, name: string) =>
	`/v1beta/${collection}/${pathSegment(bareId(collection, name), NOUNS[collection])}`;

const resourceName = (collection: Collection) =>
	z.string().refine((name) => idSchema.safeParse(bareId(collection, name)).success);

const inlineEntrySchema = z.looseObject({
	metadata: z.object({ key: z.unknown(), custom_id: z.unknown() }).nullish(),
});

const outputSchema = z
	.object({
		responsesFile: resourceName('files').nullish(),
		inlinedResponses: z
			.object({ inlinedResponses: z.array(inlineEntrySchema).default([]) })
			.nullish(),
	})
	.nullish();

const operationSchema = z.object({
	name: z.string(),
	done: z.boolean().nullish(),
	error: z.unknown(),
	response: outputSchema,
	metadata: z
		.object({
			state: optionalText,
			output: outputSchema,
			batchStats: z
				.object({ requestCount: count, successfulRequestCount: count, failedRequestCount: count })
				.nullish(),
		})
		.nullish(),
});

const listedOperation = z.object({
	name: z.string(),
	metadata: z.object({
		displayName: optionalText,
		createTime: timestamp,
		inputConfig: z.object({ fileName: optionalText }).nullish(),
	}),
});

/** An empty list is `{}`, so a reply with other fields is some other reply and proves nothing. */
const operationListSchema = z
	.looseObject({ operations: z.array(listedOperation).optional(), nextPageToken: optionalText })
	.refine((page) => page.operations ?? Object.keys(page).every((key) => key === 'nextPageToken'));

const modelSchema = z.object({
	name: z.string(),
	displayName: optionalText,
	supportedGenerationMethods: z.array(z.string()).default([]),
});

const modelListSchema = z.object({
	models: z.array(modelSchema).optional(),
	nextPageToken: optionalText,
});

const uploadedName = z
	.object({ file: z.object({ name: resourceName('files') }) })
	.transform(({ file }) => file.name);
const createdName = z.object({ name: resourceName('batches') }).transform(({ name }) => name);

const toDisplayName = (label: BatchLabel) =>
	`llm-batch-${label.idempotencyKey}-${label.inputFingerprint}`;

const batchMethod = (output?: OutputSpec['kind']) =>
	output === 'embedding' ? 'asyncBatchEmbedContent' : 'batchGenerateContent';

export class GeminiAdapter extends BaseAdapter {
	protected readonly textCodec = generateCodec;
	protected override readonly embeddingCodec = embedCodec;
	protected override readonly idField = 'key';
	protected readonly readLine = readResultLine;
	protected readonly readBody = readResponse;

	override resolveRequestModel(model: string): string {
		return checkId(bareId('models', super.resolveRequestModel(model)), NOUNS.models);
	}

	override validateRequests(payload: BatchPayload): void {
		super.validateRequests(payload);
		checkId(bareId('models', payload.model), NOUNS.models);
	}

	async listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]> {
		const models = await this.list('models', modelListSchema, (page) => page.models);
		return models
			.filter((model) => model.supportedGenerationMethods.includes(batchMethod(output)))
			.map(({ name, displayName }) => {
				const id = bareId('models', name);
				return { id, displayName: displayName || id };
			});
	}

	protected lineEncoder() {
		return (customId: string, body: string) => `{"key":${customId},"request":${body}}`;
	}

	protected override async upload(payload: BatchPayload): Promise<string> {
		const { transport } = this;
		const announcement = jsonBody({ file: { displayName: 'llm-batch' } });
		Object.assign(announcement.headers, {
			'x-goog-upload-protocol': 'resumable',
			'x-goog-upload-command': 'start',
			'x-goog-upload-header-content-length': String(payload.byteLength),
			'x-goog-upload-header-content-type': 'jsonl',
		});
		const start: Call = {
			kind: 'upload',
			action: 'take the batch file',
			send: transport.http('POST', '/upload/v1beta/files', announcement),
		};
		const reply = await transport.open(start);
		await transport.parse(start, reply, z.unknown());
		const url = reply.headers.get('x-goog-upload-url');
		if (!url || !URL.canParse(url, transport.baseUrl)) {
			throw transport.vendorError('gave no address to upload to', 'unsupported');
		}

		const bytes = payloadBody(payload, 'application/octet-stream');
		Object.assign(bytes.headers, {
			'x-goog-upload-offset': '0',
			'x-goog-upload-command': 'upload, finalize',
		});
		const send = transport.http('POST', new URL(url, transport.baseUrl), bytes);
		const timeoutMs = sendingTimeout(payload.byteLength);
		return await transport.once({ ...start, send, timeoutMs }, uploadedName);
	}

	protected override deleteInputCall(inputRef: string) {
		return this.transport.http('DELETE', resourcePath('files', inputRef));
	}

	protected createCall({ model, output }: BatchPayload, label: BatchLabel, fileName: string) {
		const path = `${resourcePath('models', model)}:${batchMethod(output.kind)}`;
		const body = jsonBody({
			batch: { displayName: toDisplayName(label), inputConfig: { fileName } },
		});
		return { send: this.transport.http('POST', path, body), batchId: createdName };
	}

	protected async fetchBatch(batchId: string): Promise<BatchSnapshot> {
		const { transport } = this;
		const path = resourcePath('batches', batchId);
		const { metadata, response, done, error } = await transport.read(
			'describe the batch',
			operationSchema,
			transport.http('GET', path),
		);
		const file = response?.responsesFile ?? metadata?.output?.responsesFile;
		const inline = (response?.inlinedResponses ?? metadata?.output?.inlinedResponses)
			?.inlinedResponses;

		let status = STATUSES.get(metadata?.state?.replace(/^(BATCH|JOB)_STATE_/, '') ?? '');
		if (!status && done && error) status = 'failed';
		// The state can say that it succeeded a little before the file exists.
		if (status === 'completed' && !file && !inline) status = 'in_progress';

		const stats = metadata?.batchStats;
		const counts = {
			total: stats?.requestCount ?? 0,
			succeeded: stats?.successfulRequestCount ?? 0,
			failed: stats?.failedRequestCount ?? 0,
		};
		const download = (name: string) =>
			transport.http('GET', `/download${resourcePath('files', name)}:download?alt=media`);
		return {
			state: toBatchState(status, counts, error),
			cancelling: false,
			results: {
				files: file ? [{ download: download(file) }] : [],
				// Inline requests need no key, and then only their order tells them apart.
				inline: inline?.map((entry, position) => ({
					...entry,
					key: entry.metadata?.key ?? entry.metadata?.custom_id ?? position,
				})),
			},
			// The files API refuses the long name of an output file, so the batch is deleted.
			removals: [transport.http('DELETE', path)],
		};
	}

	protected cancelCall(batchId: string) {
		return this.transport.http('POST', `${resourcePath('batches', batchId)}:cancel`, jsonBody({}));
	}

	protected ordinaryCall(method: string, body: RequestBody, model: string) {
		return this.transport.http('POST', resourcePath('models', model) + method, body);
	}

	/** The order of the list is not documented, so all of it is read. */
	protected async findBatches(label: BatchLabel, _notBefore: number, inputRef: string | null) {
		const batches = await this.list('batches', operationListSchema, (page) => page.operations);
		return batches
			.filter(
				({ metadata }) =>
					metadata.displayName === toDisplayName(label) ||
					(inputRef && metadata.inputConfig?.fileName === inputRef),
			)
			.map(({ name, metadata }) => ({ id: name, createdAt: metadata.createTime }));
	}

	private list<Page extends { nextPageToken?: string | null }, Entry>(
		collection: Collection,
		schema: z.ZodType<Page>,
		entriesOf: (page: Page) => Entry[] | undefined,
	): Promise<Entry[]> {
		return listAll(this.transport, async (pageToken) => {
			const query = new URLSearchParams({ pageSize: '100', ...(pageToken && { pageToken }) });
			const send = this.transport.http('GET', `/v1beta/${collection}?${query.toString()}`);
			const page = await this.transport.read(`list its ${collection}`, schema, send);
			return { entries: entriesOf(page) ?? [], next: page.nextPageToken || null };
		});
	}
}
