import { z } from 'zod/v4';

import type { BatchPayload } from '../../contract';
import { readHttpResultLine } from '../codec/http-result-line';
import { multipartBody, type RequestBody } from '../http/request-body';
import { sendingTimeout, type Send } from '../http/transport';
import { BaseAdapter, type BatchLabel, type BatchSnapshot } from './base-adapter';
import { checkId, createdId, idSchema } from './ids';
import { count } from './reply-fields';

/** Some gateways send an empty string for a file that does not exist. */
export const optionalFileId = z.union([idSchema, z.literal('')]).nullish();
export const metadataSchema = z.record(z.string(), z.unknown()).nullish().catch(null);

export const toMetadata = (label: BatchLabel) => ({
	idempotency_key: label.idempotencyKey,
	input_fingerprint: label.inputFingerprint,
});

export const hasLabel = (metadata: z.infer<typeof metadataSchema>, label: BatchLabel) =>
	metadata?.idempotency_key === label.idempotencyKey &&
	metadata.input_fingerprint === label.inputFingerprint;

const fileSizeSchema = z.object({ bytes: count });

export interface FileCalls {
	upload(request: RequestBody, model: string): Send;
	record(fileId: string): Send;
	content(fileId: string): Send;
	delete(fileId: string): Send;
}

/** A vendor with OpenAI's `/files`: a multipart upload in, an output and an error file out. */
export abstract class FileAdapter extends BaseAdapter {
	protected abstract readonly files: FileCalls;
	protected readonly uploadFields: Record<string, string> = {};

	protected readLine(line: unknown) {
		return readHttpResultLine(line, (body) => this.readBody(body));
	}

	protected override upload(payload: BatchPayload): Promise<string> {
		const body = multipartBody(payload, { purpose: 'batch', ...this.uploadFields });
		return this.transport.once(
			{
				kind: 'upload',
				action: 'take the batch file',
				send: this.files.upload(body, payload.model),
				timeoutMs: sendingTimeout(payload.byteLength),
			},
			createdId,
		);
	}

	protected override deleteInputCall(inputRef: string): Send {
		return this.files.delete(checkId(inputRef, 'file id'));
	}

	protected resultFiles(
		...fileIds: (string | null | undefined)[]
	): Pick<BatchSnapshot, 'results' | 'removals'> {
		const ids = [...new Set(fileIds)].filter((id): id is string => Boolean(id));
		const files = ids.map((id) => ({
			download: this.files.content(id),
			// A gateway may keep no records, which must not block a download.
			recordedBytes: () =>
				this.transport.read('describe a file', fileSizeSchema, this.files.record(id)).then(
					({ bytes }) => bytes,
					() => undefined,
				),
		}));
		return { results: { files }, removals: ids.map((id) => this.files.delete(id)) };
	}
}
