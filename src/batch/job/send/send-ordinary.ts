import { LlmBatchVendorError, MINUTE, SECOND } from '../../contract';
import { findJob } from '../../store/jobs';
import { TaskPool } from '../../util/task-pool';
import { failure, type Outcome } from '../state/outcome';
import type { Step } from '../state/step';
import { estimateTokens } from '../state/stored-request';
import type { Budget } from './budget';
import { callOrdinary, withRowsHeld } from './call-ordinary';
import { dueRequests, type DueRequest } from './due-requests';

const CALLS_AT_ONCE = 8;

/** Between two groups the caller is asked again whether it may spend. */
const ROWS_PER_GROUP = 200;

/** After this many pauses for one row, or before a longer one, the next check takes over. */
const MAX_PAUSES = 4;
const LONGEST_PAUSE = MINUTE;

/** A vendor that says it is overloaded has said nothing about the row. */
const isBusy = ({ fault, status }: LlmBatchVendorError) =>
	fault === 'rate_limit' || fault === 'queue_full' || status === 503 || status === 529;

/** Sends the due rows as ordinary calls, a few at a time, storing each answer as it lands. */
export async function sendOrdinary(step: Step, budget: Budget): Promise<void> {
	if (step.job.pacing.vendorDown && !(await vendorIsUp(step))) return;
	const caller = new Caller(step, budget);
	for await (const requests of dueRequests(step)) {
		for (let first = 0; first < requests.length; first += ROWS_PER_GROUP) {
			if (caller.isHalted || !(await step.maySpend())) return;
			await caller.sendGroup(requests.slice(first, first + ROWS_PER_GROUP));
		}
	}
}

class Caller {
	/** One rate limit slows every call down. */
	private quietUntil = 0;

	constructor(
		private readonly step: Step,
		private readonly budget: Budget,
	) {}

	get isHalted(): boolean {
		const { step, budget } = this;
		return step.fault !== undefined || budget.isExhausted || step.context.signal?.aborted === true;
	}

	sendGroup(requests: DueRequest[]): Promise<void> {
		const { step, budget } = this;
		return withRowsHeld(step, requests, (keep, lease) =>
			TaskPool.each(requests, CALLS_AT_ONCE, async (due) => {
				if (this.isHalted || (await findJob(step.context.store, 'id', step.job.id))?.stop) return;
				const reserved = budget.reserve(due.shared.model, estimateTokens(due), 'ordinary');
				if (reserved === null) return;
				const outcome = await this.call(due, () => lease.isHeld);
				budget.settle(reserved, outcome);
				if (!outcome) return;
				await keep(due, outcome);
				step.acted = true;
				// Where an outage drops connections, every row would otherwise end as a lost reply.
				if (outcome.status === 'missing' && !step.fault) await vendorIsUp(step);
			}),
		);
	}

	/** Undefined if the row could not be tried. */
	private async call(due: DueRequest, isHeld: () => boolean): Promise<Outcome | undefined> {
		const { step } = this;
		const { clock, signal } = step.context;
		for (let pauses = 0; ; pauses++) {
			if (step.now < this.quietUntil) await clock.sleep(this.quietUntil - step.now, signal);
			if (step.fault || signal?.aborted || !isHeld()) return undefined;
			try {
				return await callOrdinary(step, due);
			} catch (error) {
				if (!(error instanceof LlmBatchVendorError)) throw error;
				const pause = error.retryAfterMs ?? SECOND * 2 ** (pauses + due.row.attempts);
				this.quietUntil = Math.max(this.quietUntil, step.now + Math.min(pause, LONGEST_PAUSE));
				if (isBusy(error) && pauses < MAX_PAUSES && pause <= LONGEST_PAUSE) continue;
				if (error.fault === 'server' && !isBusy(error) && (await vendorIsUp(step))) {
					return failure('error', error.message, 'free');
				}
				step.rideOut(error);
				return undefined;
			}
		}
	}
}

/** Asks for something free, since an outage must not use up the rows' attempts. */
async function vendorIsUp(step: Step): Promise<boolean> {
	const fault = await step.context.adapter.listModels().then(
		() => undefined,
		(error: unknown) =>
			error instanceof LlmBatchVendorError && error.isTransient ? error : undefined,
	);
	step.job.pacing.vendorDown = fault !== undefined;
	if (fault) step.rideOut(fault);
	return !fault;
}
