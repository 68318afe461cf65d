import { LlmBatchVendorError, SECOND } from '../../contract';
import { findJob } from '../../store';
import { inPool } from '../../util';
import type { Lease } from '../lifecycle';
import { CALLS_AT_ONCE, failed, faultEventOrThrow, lastFault } from '../state';
import type { JobContext, JobEvent, Phase, RowOutcome } from '../state';
import { admitCalls } from './budget';
import { callOrdinary, keepOutcome, withRowsHeld } from './call-ordinary';
import { dueRequests, type DueRequest } from './due-requests';

/** Between two groups the caller is asked again whether it may spend. */
const ROWS_PER_GROUP = 200;

/** A row is not held longer than this for a busy vendor. The next check then takes over. */
const LONGEST_PAUSING = 20 * SECOND;

/** A vendor that says it is overloaded has said nothing about the row. */
const isBusy = ({ fault, status }: LlmBatchVendorError) =>
	fault === 'rate_limit' || fault === 'queue_full' || status === 503 || status === 529;

/** Sends the due rows as ordinary calls, a few at a time, storing each answer as it lands. */
export async function* sendOrdinary(context: JobContext): Phase {
	const { adapter, store, clock, signal, job } = context;
	const events: JobEvent[] = [];
	const isHalted = () => lastFault(events) !== undefined || signal?.aborted === true;
	// One rate limit slows every call down.
	let quietUntil = 0;
	let hasSent = false;

	try {
		if (job.pacing.vendorDown && !(await isVendorUp())) return;
		for await (const requests of dueRequests(context)) {
			while (requests.length > 0) {
				if (isHalted() || !(await context.maySpend())) return;
				const { requests: group, room } = await admitCalls(
					context,
					requests.slice(0, ROWS_PER_GROUP),
				);
				if (group.length === 0) return void events.push({ kind: 'budgetChecked', room });
				requests.splice(0, group.length);
				await withRowsHeld(context, group, (lease) =>
					inPool(group, CALLS_AT_ONCE, (due) => send(due, lease)),
				);
			}
		}
	} finally {
		if (hasSent) yield { kind: 'acted' };
		yield* events;
	}

	async function send(due: DueRequest, lease: Lease): Promise<void> {
		if (isHalted() || (await findJob(store, 'id', job.id))?.stop) return;
		const outcome = await call(due, lease);
		if (!outcome) return;
		await keepOutcome(context, lease, due.row, outcome);
		hasSent = true;
		// Where an outage drops connections, every row would otherwise end as a lost reply.
		if (outcome.status === 'missing' && !isHalted()) await isVendorUp();
	}

	/** Undefined if the row could not be tried. */
	async function call(due: DueRequest, lease: Lease): Promise<RowOutcome | undefined> {
		const giveUpAt = clock.now() + LONGEST_PAUSING;
		for (let pauses = 0; ; pauses++) {
			if (clock.now() < quietUntil) await clock.sleep(quietUntil - clock.now(), signal);
			if (isHalted() || !lease.isHeld()) return undefined;
			try {
				return await callOrdinary(context, due);
			} catch (error) {
				if (!(error instanceof LlmBatchVendorError)) throw error;
				const pause = error.retryAfterMs || SECOND * 2 ** (pauses + due.row.attempts);
				quietUntil = Math.max(quietUntil, clock.now() + Math.min(pause, LONGEST_PAUSING));
				if (isBusy(error) && clock.now() + pause <= giveUpAt) continue;
				if (error.fault === 'server' && !isBusy(error) && (await isVendorUp())) {
					return failed('error', error.message, 'free', error.blame);
				}
				events.push(faultEventOrThrow(context, error));
				return undefined;
			}
		}
	}

	/** Asks for something free, since an outage must not use up the rows' attempts. */
	async function isVendorUp(): Promise<boolean> {
		const reply: unknown = await adapter.listModels().catch((error: unknown) => error);
		const isDown = reply instanceof LlmBatchVendorError && reply.isTransient;
		events.push({ kind: 'vendorProbed', isDown });
		if (isDown) events.push(faultEventOrThrow(context, reply));
		return !isDown;
	}
}
