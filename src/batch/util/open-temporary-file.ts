import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { LlmBatchError } from '../contract';

export type TemporaryFile = Pick<FileHandle, 'fd' | 'read' | 'close'> & {
	append(bytes: Buffer): Promise<void>;
};

/** The file is unlinked at once, so that no crash can leave prompts or answers behind. */
export async function openTemporaryFile(): Promise<TemporaryFile> {
	const path = join(tmpdir(), `llm-batch-${randomUUID()}`);
	const file = await open(path, 'wx+', 0o600).catch(explain);
	await unlink(path);
	return Object.assign(file, { append: (bytes: Buffer) => file.appendFile(bytes).catch(explain) });
}

function explain({ code, message }: NodeJS.ErrnoException): never {
	const trouble =
		code === 'ENOSPC' || code === 'EDQUOT' ? 'is full' : `cannot be written (${code ?? message})`;
	throw new LlmBatchError(
		`The temporary folder ${tmpdir()} ${trouble}`,
		'It needs room for a few batches of up to 250 MB each. Free some, or set TMPDIR to another folder.',
	);
}
