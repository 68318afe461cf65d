import { MB } from '../config/vendor';

export const MAX_LINE_BYTES = 64 * MB;

const LF = 0x0a;

interface LineBlock {
	/** Null stands for a line over the limit, which is skipped and never held. */
	lines: (string | null)[];
	/** False for text after the last line feed. */
	terminated: boolean;
}

/**
 * Splits on LF only, a chunk's lines at a time. No character contains that byte, so whole lines
 * decode alone; a CR before it is JSON white space.
 */
export async function* readJsonl(
	chunks: AsyncIterable<Uint8Array>,
	maxLineBytes = MAX_LINE_BYTES,
): AsyncIterable<LineBlock> {
	const decoder = new TextDecoder();
	let pending: Uint8Array[] = [];
	let pendingBytes = 0;

	function hold(bytes: Uint8Array): void {
		pendingBytes += bytes.length;
		if (pendingBytes > maxLineBytes) pending = [];
		else pending.push(bytes);
	}

	function takeLine(): string | null {
		const line = pendingBytes > maxLineBytes ? null : decoder.decode(Buffer.concat(pending));
		pending = [];
		pendingBytes = 0;
		return line;
	}

	for await (const bytes of chunks) {
		const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
		const lines: LineBlock['lines'] = [];
		let start = 0;
		for (let end; (end = chunk.indexOf(LF, start)) !== -1; start = end + 1) {
			if (start > 0) {
				lines.push(end - start > maxLineBytes ? null : chunk.toString('utf8', start, end));
			} else {
				hold(chunk.subarray(0, end));
				lines.push(takeLine());
			}
		}
		hold(chunk.subarray(start));
		if (lines.length > 0) yield { lines, terminated: true };
	}
	if (pendingBytes > 0) yield { lines: [takeLine()], terminated: false };
}
