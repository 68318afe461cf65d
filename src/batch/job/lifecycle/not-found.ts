import { MINUTE } from '../../contract';
import { updateBatch } from '../../store/batches';
import type { BatchRecord } from '../../store/tables';
import type { Step } from '../state/step';

/** A live batch, its fresh result file or the list of batches can answer 404 for a while. */
const NOT_FOUND_GRACE = 60 * MINUTE;

/** Notes that the vendor does not show the batch. True once that has gone on for too long. */
export async function noteNotFound(step: Step, batch: BatchRecord): Promise<boolean> {
	if (batch.not_found_since !== null) return step.now - batch.not_found_since >= NOT_FOUND_GRACE;
	await updateBatch(step.context.store, { seq: batch.seq }, { not_found_since: step.now });
	return false;
}

export async function noteFound(step: Step, batch: BatchRecord): Promise<void> {
	if (batch.not_found_since === null) return;
	await updateBatch(step.context.store, { seq: batch.seq }, { not_found_since: null });
}
