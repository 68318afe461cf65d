import { readJobBatches } from '../../store/batches';
import type { BatchRecord } from '../../store/tables';
import { failure } from '../state/outcome';
import { afterRefusal, type Refusal } from '../state/queue-limit';
import type { Step } from '../state/step';
import { isUnsettled } from '../state/view-job';
import { releaseBatch } from './lease';
import { failBatch } from './store-results';

export function queuedTokens(batches: readonly BatchRecord[], queue: string): number {
	return batches
		.filter((batch) => batch.mode === 'batch' && batch.queue === queue && isUnsettled(batch))
		.reduce((total, batch) => total + batch.estimated_tokens, 0);
}

/** The vendor's queue had no room for the batch. That is no attempt of its rows. */
export async function takeBack(
	step: Step,
	batch: BatchRecord,
	refusal: Pick<Refusal, 'limitTokens' | 'retryAfterMs'> & { message: string; status?: number },
): Promise<void> {
	const { queue, estimated_tokens: tokens } = batch;
	const canNeverFit = refusal.status === 413 || tokens > (refusal.limitTokens ?? Infinity);
	if (batch.request_count === 1 && canNeverFit) {
		return failBatch(step, batch, failure('error', refusal.message, null));
	}
	if (!(await releaseBatch(step, batch))) return;
	await learnFromRefusal(step, { ...refusal, queue, tokens });
}

export async function learnFromRefusal(step: Step, refusal: Omit<Refusal, 'queuedTokens'>) {
	const batches = await readJobBatches(step.context.store, step.job.seq, []);
	const queued = { ...refusal, queuedTokens: queuedTokens(batches, refusal.queue) };
	step.learn(afterRefusal(step.queueLimit(refusal.queue), queued, step.now));
	step.acted = true;
}
