import { randomBytes } from 'node:crypto';

import type { RawResultItem } from '../../contract';
import type { BatchRecord } from '../../store';

/** Labels a batch at the vendor, and starts the id of each of its requests. */
export const newBatchKey = () => randomBytes(8).toString('hex');

export const customIdOf = (key: string, position: number) => `${key}-${position}`;

/** The position of a result's request, or null for a line that is not this batch's. */
export function positionIn(batch: BatchRecord, { customId, index }: RawResultItem): number | null {
	const isOurs =
		index !== null && index < batch.request_count && customId === customIdOf(batch.key, index);
	return isOurs ? index : null;
}
