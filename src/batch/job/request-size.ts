import { LlmBatchInputError, type BatchAdapter } from '../contract';

/** The most that one encoded request may have, alone in its batch. */
export function requestByteLimit({ maxRequestBytes, maxPayloadBytes, framing }: BatchAdapter) {
	return Math.min(maxRequestBytes, maxPayloadBytes - framing.open.length - framing.close.length);
}

export function assertFits(adapter: BatchAdapter, bytes: number): void {
	const limit = requestByteLimit(adapter);
	if (bytes <= limit) return;
	throw new LlmBatchInputError(
		`This row's request has ${bytes} bytes, and the provider takes ${limit}`,
		'Shorten its text or attach less.',
	);
}
