import { readJobBatches, type BatchRecord } from '../../store';
import { sumOf } from '../../util';
import { failed, isUnsettled, type JobContext, type JobEvent, type QueueRefusal } from '../state';
import { failBatch } from './store-results';
import { markVoid } from './transitions';

export function queuedTokens(batches: readonly BatchRecord[], queue: string): number {
	const queued = batches.filter(
		(batch) => batch.mode === 'batch' && batch.queue === queue && isUnsettled(batch),
	);
	return sumOf(queued, (batch) => batch.estimated_tokens);
}

/** What the vendor said, in reply to a create or as the state of a failed batch. */
interface Reply extends Pick<QueueRefusal, 'limitTokens' | 'retryAfterMs'> {
	message: string;
	status?: number;
}

/** Gives the rows back with their attempts unused, but fails a lone row that can never fit. */
export async function* handleQueueRefusal(context: JobContext, batch: BatchRecord, reply: Reply) {
	const { queue, estimated_tokens: tokens } = batch;
	const canNeverFit = reply.status === 413 || tokens > (reply.limitTokens ?? Infinity);
	if (batch.request_count === 1 && canNeverFit) {
		await failBatch(context, batch, failed('error', reply.message, null, 'row'));
	} else if (await markVoid(context, batch)) {
		yield await refusalEvent(context, { ...reply, queue, tokens });
	}
}

export async function refusalEvent(
	{ store, job }: JobContext,
	refusal: Omit<QueueRefusal, 'queuedTokens'>,
): Promise<JobEvent> {
	const queued = queuedTokens(await readJobBatches(store, job.seq, []), refusal.queue);
	return { kind: 'queueRefused', refusal: { ...refusal, queuedTokens: queued } };
}
