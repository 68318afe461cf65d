import { z } from 'zod/v4';

import type { BatchPayload, BatchStatus, OutputSpec } from '../../../contract';
import { defineAdapter } from '../../base/define-adapter';
import { toBatchState } from '../../base/to-batch-state';
import type { BatchLabel } from '../../base/vendor-api';
import {
	checkId,
	count,
	idSchema,
	optionalText,
	pathSegment,
	timestamp,
} from '../../base/wire-fields';
import { jsonBody, payloadBody } from '../../http/request-body';
import { readText, sendingTimeout, type Call, type Transport } from '../../http/transport';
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

const toDisplayName = (label: BatchLabel) =>
	`llm-batch-${label.idempotencyKey}-${label.inputFingerprint}`;

const batchMethod = (output?: OutputSpec['kind']) =>
	output === 'embedding' ? 'asyncBatchEmbedContent' : 'batchGenerateContent';

export const create = defineAdapter((transport) => ({
	textCodec: generateCodec,
	embeddingCodec: embedCodec,
	bareModelName: (model) => checkId(bareId('models', model), NOUNS.models),
	lineEncoder: () => (customId, body) => `{"key":${customId},"request":${body}}`,
	idField: 'key',
	readLine: readResultLine,
	readBody: readResponse,
	upload: (payload) => upload(transport, payload),
	deleteInputCall: (inputRef) => transport.http('DELETE', resourcePath('files', inputRef)),
	cancelCall: (id) => transport.http('POST', `${resourcePath('batches', id)}:cancel`, jsonBody({})),
	ordinaryCall: (method, body, model) =>
		transport.http('POST', resourcePath('models', model) + method, body),

	createdId: z.object({ name: resourceName('batches') }).transform(({ name }) => name),
	createCall({ model, output }, label, fileName) {
		const path = `${resourcePath('models', model)}:${batchMethod(output.kind)}`;
		const batch = { displayName: toDisplayName(label), inputConfig: { fileName } };
		return transport.http('POST', path, jsonBody({ batch }));
	},

	async fetchBatch(batchId) {
		const path = resourcePath('batches', batchId);
		const send = transport.http('GET', path);
		const operation = await transport.read('describe the batch', operationSchema, send);
		const { metadata, response, done, error } = operation;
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
	},

	/** The order of the list is not documented, so all of it is read. */
	async findBatches(label, _notBefore, inputRef) {
		return (await list(transport, 'batches', operationListSchema))
			.flatMap(({ operations = [] }) => operations)
			.filter(
				({ metadata }) =>
					metadata.displayName === toDisplayName(label) ||
					(inputRef && metadata.inputConfig?.fileName === inputRef),
			)
			.map(({ name, metadata }) => ({ id: name, created_at: metadata.createTime }));
	},

	async listModels(output) {
		return (await list(transport, 'models', modelListSchema))
			.flatMap(({ models = [] }) => models)
			.filter((model) => model.supportedGenerationMethods.includes(batchMethod(output)))
			.map(({ name, displayName }) => {
				const id = bareId('models', name);
				return { id, displayName: displayName || id };
			});
	},
}));

async function upload(transport: Transport, payload: BatchPayload): Promise<string> {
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
	await readText(reply.chunks);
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

function list<Page extends { nextPageToken?: string | null }>(
	transport: Transport,
	collection: Collection,
	schema: z.ZodType<Page>,
): Promise<Page[]> {
	const pageCall = (pageToken?: string) => {
		const query = new URLSearchParams({ pageSize: '100', ...(pageToken && { pageToken }) });
		return transport.http('GET', `/v1beta/${collection}?${query.toString()}`);
	};
	const action = `list its ${collection}`;
	return transport.readPages(action, schema, pageCall, (page) => page.nextPageToken || null);
}
