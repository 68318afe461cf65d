import { LlmBatchVendorError, MINUTE, SECOND } from '../../contract';
import { findJob } from '../../store';
import { TaskPool } from '../../util';
import type { Lease } from '../lifecycle';
import { estimateTokens, failed, faultEventOrThrow, lastFault, toPhase } from '../state';
import type { JobContext, JobEvent, Phase, RowOutcome } from '../state';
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
export const sendOrdinary = (context: JobContext, budget: Budget): Phase =>
	toPhase((events) => new OrdinarySender(context, budget, events).run());

class OrdinarySender {
	/** One rate limit slows every call down. */
	private quietUntil = 0;
	private hasSent = false;

	constructor(
		private readonly context: JobContext,
		private readonly budget: Budget,
		private readonly events: JobEvent[],
	) {}

	async run(): Promise<void> {
		if (this.context.job.pacing.vendorDown && !(await this.isVendorUp())) return;
		for await (const requests of dueRequests(this.context)) {
			for (let first = 0; first < requests.length; first += ROWS_PER_GROUP) {
				if (this.isHalted || this.budget.isExhausted || !(await this.context.maySpend())) return;
				await this.sendGroup(requests.slice(first, first + ROWS_PER_GROUP));
			}
		}
	}

	private get isHalted(): boolean {
		return lastFault(this.events) !== undefined || this.context.signal?.aborted === true;
	}

	private sendGroup(requests: DueRequest[]): Promise<void> {
		const { context, budget } = this;
		return withRowsHeld(context, requests, (keep, lease) =>
			TaskPool.each(requests, CALLS_AT_ONCE, async (due) => {
				if (this.isHalted || budget.isExhausted) return;
				if ((await findJob(context.store, 'id', context.job.id))?.stop) return;
				const reserved = budget.reserve(due.shared.model, estimateTokens(due), 'ordinary');
				if (reserved === null) return;
				const outcome = await this.call(due, lease);
				budget.settle(reserved, outcome);
				if (!outcome) return;
				await keep(due, outcome);
				if (!this.hasSent) this.events.push({ kind: 'acted' });
				this.hasSent = true;
				// Where an outage drops connections, every row would otherwise end as a lost reply.
				if (outcome.status === 'missing' && !this.isHalted) await this.isVendorUp();
			}),
		);
	}

	/** Undefined if the row could not be tried. */
	private async call(due: DueRequest, lease: Lease): Promise<RowOutcome | undefined> {
		const { clock, signal } = this.context;
		for (let pauses = 0; ; pauses++) {
			if (clock.now() < this.quietUntil) await clock.sleep(this.quietUntil - clock.now(), signal);
			if (this.isHalted || !lease.isHeld) return undefined;
			try {
				return await callOrdinary(this.context, due);
			} catch (error) {
				if (!(error instanceof LlmBatchVendorError)) throw error;
				const pause = error.retryAfterMs ?? SECOND * 2 ** (pauses + due.row.attempts);
				this.quietUntil = Math.max(this.quietUntil, clock.now() + Math.min(pause, LONGEST_PAUSE));
				if (isBusy(error) && pauses < MAX_PAUSES && pause <= LONGEST_PAUSE) continue;
				if (error.fault === 'server' && !isBusy(error) && (await this.isVendorUp())) {
					return failed('error', error.message, 'free');
				}
				this.events.push(faultEventOrThrow(this.context, error));
				return undefined;
			}
		}
	}

	/** Asks for something free, since an outage must not use up the rows' attempts. */
	private async isVendorUp(): Promise<boolean> {
		const reply: unknown = await this.context.adapter.listModels().catch((error: unknown) => error);
		const isDown = reply instanceof LlmBatchVendorError && reply.isTransient;
		this.events.push({ kind: 'vendorProbed', isDown });
		if (isDown) this.events.push(faultEventOrThrow(this.context, reply));
		return !isDown;
	}
}
