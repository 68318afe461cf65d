import { z } from 'zod/v4';

import type { BatchPayload, JsonObject, RawResultItem } from '../../contract';
import { isObject, parseJson } from '../../output/json';
import { errored, unanswered } from '../codec/result-item';
import { countOf, fieldsOf } from '../http/read-value';
import { multipartBody, type RequestBody } from '../http/request-body';
import { sendingTimeout, type Send } from '../http/transport';
import { BaseAdapter, type BatchLabel, type BatchSnapshot } from './base-adapter';
import { checkId, createdId } from './ids';
import { count, timestamp } from './reply-fields';

/** What every such vendor says of a batch in a list. */
export const listedBatch = z.object({
	id: z.string(),
	created_at: timestamp,
	metadata: z.record(z.string(), z.unknown()).nullish().catch(null),
});

export const toMetadata = (label: BatchLabel) => ({
	idempotency_key: label.idempotencyKey,
	input_fingerprint: label.inputFingerprint,
});

export const hasLabel = ({ metadata }: z.infer<typeof listedBatch>, label: BatchLabel) =>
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

	/** A line wraps the HTTP reply to its request. */
	protected readLine(line: JsonObject): RawResultItem {
		const { error } = line;
		const { status_code: statusCode, body } = fieldsOf(line.response);
		const status = countOf(statusCode);

		if (!error && status >= 200 && status < 300) {
			return this.readBody(typeof body === 'string' ? parseJson(body) : body);
		}
		const code = isObject(error) ? error.code : undefined;
		if (code === 'batch_expired') return unanswered('expired');
		if (code === 'batch_cancelled') return unanswered('cancelled');
		if (status >= 300) {
			const isTransient = status >= 500 || status === 408 || status === 409 || status === 429;
			return errored(error || body, `The vendor answered ${status}`, isTransient);
		}
		// With no status and no error, the request never ran.
		return errored(error || body, 'The vendor gave no reply', error ? undefined : true);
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
