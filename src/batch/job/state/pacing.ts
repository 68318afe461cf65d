import type { JobEvent } from './events';
import { afterBatchEnded, afterRefusal, type QueueLimit } from './queue-limit';

/** What a job has learnt about its vendor. Losing it costs time, never money. */
export interface Pacing {
	/** The vendor asked not to be called before this time. */
	notBefore?: number;
	/** What holds the job up, for a person to read. */
	notice?: string;
	preflightDue?: boolean;
	/** The last wave was as large as the budget allowed. */
	budgetFull?: boolean;
	/** The vendor was last found to be down, so it is asked something free before a row is risked. */
	vendorDown?: boolean;
	queues: QueueLimit[];
}

export const queueLimitOf = ({ queues }: Pacing, queue: string) =>
	queues.find((limit) => limit.queue === queue);

/** The pacing after one check, in which these events happened. */
export function pacingAfter(before: Pacing, events: readonly JobEvent[], now: number): Pacing {
	// A pause keeps its explanation, also when a check beside it went well.
	const pacing = { ...before, notice: now < (before.notBefore ?? 0) ? before.notice : undefined };
	const setLimit = (limit: QueueLimit) => {
		pacing.queues = [...pacing.queues.filter(({ queue }) => queue !== limit.queue), limit];
	};
	for (const event of events) {
		if (event.kind === 'notice') pacing.notice = event.text;
		else if (event.kind === 'preflightDone') pacing.preflightDue = false;
		else if (event.kind === 'budgetChecked') pacing.budgetFull = event.room !== 'enough';
		else if (event.kind === 'vendorProbed') pacing.vendorDown = event.isDown;
		else if (event.kind === 'fault') {
			const { message, retryAfterMs } = event.error;
			pacing.notice = `${message} (it will be tried again)`;
			if (retryAfterMs) pacing.notBefore = Math.max(pacing.notBefore ?? 0, now + retryAfterMs);
		} else if (event.kind === 'queueRefused') {
			setLimit(afterRefusal(queueLimitOf(pacing, event.refusal.queue), event.refusal, now));
		} else if (event.kind === 'batchEnded') {
			const limit = queueLimitOf(pacing, event.queue);
			if (limit) setLimit(afterBatchEnded(limit));
		}
	}
	return pacing;
}
