import { randomUUID } from 'node:crypto';

import type { BatchPayload } from '../../contract';

export interface RequestBody {
	headers: Record<string, string>;
	body: string | AsyncIterable<Uint8Array>;
}

export function jsonBody(json: string | object): RequestBody {
	return {
		headers: { 'content-type': 'application/json' },
		body: typeof json === 'string' ? json : JSON.stringify(json),
	};
}

/** Streams the payload with its length stated, since some servers refuse a chunked body. */
export function payloadBody(
	payload: BatchPayload,
	type: string,
	head = '',
	tail = '',
): RequestBody {
	async function* body() {
		if (head) yield Buffer.from(head);
		yield* payload.bytes();
		if (tail) yield Buffer.from(tail);
	}
	const length = Buffer.byteLength(head + tail) + payload.byteLength;
	return { headers: { 'content-type': type, 'content-length': String(length) }, body: body() };
}

/** Written out here because `FormData` either buffers the file or leaves its length unknown. */
export function multipartBody(payload: BatchPayload, fields: Record<string, string>): RequestBody {
	const boundary = `llm-batch-${randomUUID()}`;
	const part = `--${boundary}\r\nContent-Disposition: form-data; name=`;
	const head =
		Object.entries(fields)
			.map(([name, value]) => `${part}"${name}"\r\n\r\n${value}\r\n`)
			.join('') +
		`${part}"file"; filename="llm-batch.jsonl"\r\nContent-Type: application/octet-stream\r\n\r\n`;
	const type = `multipart/form-data; boundary=${boundary}`;
	return payloadBody(payload, type, head, `\r\n--${boundary}--\r\n`);
}
