import type { Attachment, BatchRequest } from '../../contract';
import { estimateAttachmentTokens, estimateInputTokens, estimateTextTokens } from '../../pricing';

/** The most rows in one stored chunk. */
export const CHUNK_ROWS = 2000;

/** All of a request but its prompt and attachments. Most rows of a job have the same. */
export type SharedFields = Omit<BatchRequest, 'prompt' | 'attachments'> & { model: string };

/** A file's bytes are a chunk of their own, so that files are read one at a time. */
export type StoredAttachment =
	| Extract<Attachment, { url: string }>
	| (Omit<Extract<Attachment, { base64: string }>, 'base64'> & { chunk: number; bytes: number });

export interface StoredRequest {
	shared: SharedFields;
	prompt: string;
	attachments?: StoredAttachment[];
}

/** A chunk's rows in order: the index into `shared`, or null for a row that is not sent. */
export interface RequestChunk {
	shared: SharedFields[];
	rows: ([shared: number, prompt: string, attachments?: StoredAttachment[]] | null)[];
}

const sharedTokens = new WeakMap<SharedFields, number>();

export function estimateTokens({ shared, prompt, attachments }: StoredRequest): number {
	let tokens = sharedTokens.get(shared);
	if (tokens === undefined) {
		tokens = estimateInputTokens({ ...shared, prompt: '' });
		sharedTokens.set(shared, tokens);
	}
	tokens += estimateTextTokens(prompt);
	for (const file of attachments ?? []) {
		tokens += estimateAttachmentTokens(file.kind, 'bytes' in file ? file.bytes : null);
	}
	return tokens;
}
