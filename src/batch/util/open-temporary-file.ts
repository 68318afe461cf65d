import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The file is unlinked at once, so that no crash can leave prompts or answers behind. */
export async function openTemporaryFile(): Promise<FileHandle> {
	const path = join(tmpdir(), `llm-batch-${randomUUID()}`);
	const file = await open(path, 'wx+', 0o600);
	await unlink(path);
	return file;
}
