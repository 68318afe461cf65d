import { z } from 'zod/v4';

import type { BatchPayload, BatchStatus, ModelInfo, OutputSpec } from '../../../contract';
import type { BatchLabel, BatchSnapshot } from '../../base/base-adapter';
import {
	FileAdapter,
	hasLabel,
	listedBatch,
	toMetadata,
	type FileCalls,
} from '../../base/file-adapter';
import { createdId, optionalFileId, pathSegment } from '../../base/ids';
import { count } from '../../base/reply-fields';
import { toBatchState } from '../../base/to-batch-state';
import { chatCodec } from '../../codec/chat-completions';
import { embeddingsCodec } from '../../codec/embeddings';
import { readCompatibleBody } from '../../codec/read-compatible-body';
import { attachmentUrl } from '../../codec/request-codec';
import { listAll } from '../../http/list-all';
import { jsonBody, type RequestBody } from '../../http/request-body';
import { toMistralSchema } from './to-mistral-schema';

const PAGE_SIZE = 100;

const CHAT = chatCodec({
	capField: () => 'max_tokens',
	maxTemperature: 1.5,
	efforts: ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'],
	adaptSchema: toMistralSchema,
	attachmentPart(attachment) {
		const type = attachment.kind === 'image' ? 'image_url' : 'document_url';
		return { type, [type]: attachmentUrl(attachment) };
	},
});

const STATUSES = new Map<string, BatchStatus>([
	['SUCCESS', 'completed'],
	['FAILED', 'failed'],
	['TIMEOUT_EXCEEDED', 'expired'],
	['CANCELLED', 'cancelled'],
]);

const jobSchema = z.object({
	status: z.string(),
	output_file: optionalFileId,
	error_file: optionalFileId,
	errors: z.unknown(),
	total_requests: count,
	succeeded_requests: count,
	failed_requests: count,
});

const jobListSchema = z.object({
	total: z.number(),
	data: z.array(listedBatch.extend({ input_files: z.array(z.string()).nullish() })).default([]),
});

const modelListSchema = z.object({
	data: z.array(
		z.object({
			id: z.string(),
			capabilities: z.object({ completion_chat: z.boolean().nullish() }).nullish(),
		}),
	),
});

const filePath = (fileId: string) => `/files/${pathSegment(fileId, 'file id')}`;
const jobPath = (batchId: string) => `/batch/jobs/${pathSegment(batchId, 'batch id')}`;

export class MistralAdapter extends FileAdapter {
	protected readonly textCodec = CHAT;
	protected override readonly embeddingCodec = embeddingsCodec('output_dimension');
	protected readonly readBody = readCompatibleBody;
	protected readonly files: FileCalls = {
		upload: (request) => this.transport.http('POST', '/files', request),
		record: (id) => this.transport.http('GET', filePath(id)),
		content: (id) => this.transport.http('GET', `${filePath(id)}/content`),
		delete: (id) => this.transport.http('DELETE', filePath(id)),
	};

	async listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]> {
		const send = this.transport.http('GET', '/models');
		const { data } = await this.transport.read('list its models', modelListSchema, send);
		const suitable = data.filter(({ id, capabilities }) =>
			output === 'embedding'
				? id.includes('embed')
				: (capabilities?.completion_chat ?? !/embed|ocr|moderation/.test(id)),
		);
		return [...new Set(suitable.map(({ id }) => id))].map((id) => ({ id, displayName: id }));
	}

	protected lineEncoder() {
		return (customId: string, body: string) => `{"custom_id":${customId},"body":${body}}`;
	}

	protected createCall({ model, output }: BatchPayload, label: BatchLabel, inputRef: string) {
		const body = jsonBody({
			input_files: [inputRef],
			endpoint: `/v1${this.codec(output).path}`,
			model,
			metadata: toMetadata(label),
		});
		return { send: this.transport.http('POST', '/batch/jobs', body), batchId: createdId };
	}

	protected async fetchBatch(batchId: string): Promise<BatchSnapshot> {
		const send = this.transport.http('GET', jobPath(batchId));
		const job = await this.transport.read('describe the batch', jobSchema, send);
		const counts = {
			total: job.total_requests,
			succeeded: job.succeeded_requests,
			failed: job.failed_requests,
		};
		return {
			state: toBatchState(STATUSES.get(job.status), counts, job.errors),
			cancelling: job.status === 'CANCELLATION_REQUESTED',
			...this.resultFiles(job.output_file, job.error_file),
		};
	}

	protected cancelCall(batchId: string) {
		return this.transport.http('POST', `${jobPath(batchId)}/cancel`);
	}

	protected ordinaryCall(path: string, body: RequestBody) {
		return this.transport.http('POST', path, body);
	}

	/** Scans by date. The metadata filter has two documented forms, and a wrong one could hide a job. */
	protected findBatches(label: BatchLabel, notBefore: number, inputRef: string | null) {
		let seen = 0;
		return listAll(this.transport, async (page = '0') => {
			const query = `page=${page}&page_size=${PAGE_SIZE}&order_by=-created`;
			const send = this.transport.http('GET', `/batch/jobs?${query}`);
			const { data, total } = await this.transport.read('list its batches', jobListSchema, send);
			seen += data.length;
			const entries = data
				.filter((job) => hasLabel(job, label) || job.input_files?.some((id) => id === inputRef))
				.map(({ id, created_at: createdAt }) => ({ id, createdAt }));
			const last = data.at(-1);
			if (seen >= total || (last?.created_at ?? Infinity) < notBefore) return { entries };
			return { entries, next: last ? String(Number(page) + 1) : '' };
		});
	}
}
