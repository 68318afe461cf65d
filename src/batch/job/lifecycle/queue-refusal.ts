import { readJobBatches, type BatchRecord } from '../../store';
import { failed, isUnsettled } from '../state';
import type { JobContext, JobEvent, Phase, QueueRefusal } from '../state';
import { failBatch } from './store-results';
import { markVoid } from './transitions';

export function queuedTokens(batches: readonly BatchRecord[], queue: string): number {
	return batches
		.filter((batch) => batch.mode === 'batch' && batch.queue === queue && isUnsettled(batch))
		.reduce((total, batch) => total + batch.estimated_tokens, 0);
}

/** Gives the rows back with their attempts unused, but fails a lone row that can never fit. */
export async function* handleQueueRefusal(
	context: JobContext,
	batch: BatchRecord,
	refusal: Pick<QueueRefusal, 'limitTokens' | 'retryAfterMs'> & {
		message: string;
		status?: number;
	},
): Phase {
	const { queue, estimated_tokens: tokens } = batch;
	const canNeverFit = refusal.status === 413 || tokens > (refusal.limitTokens ?? Infinity);
	if (batch.request_count === 1 && canNeverFit) {
		await failBatch(context, batch, failed('error', refusal.message, null));
	} else if (await markVoid(context, batch)) {
		yield await refusalEvent(context, { ...refusal, queue, tokens });
	}
}

export async function refusalEvent(
	{ store, job }: JobContext,
	refusal: Omit<QueueRefusal, 'queuedTokens'>,
): Promise<JobEvent> {
	const queued = queuedTokens(await readJobBatches(store, job.seq, []), refusal.queue);
	return { kind: 'queueRefused', refusal: { ...refusal, queuedTokens: queued } };
}
