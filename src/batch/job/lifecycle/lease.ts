import { randomBytes } from 'node:crypto';

import { SECOND } from '../../contract';
import { batchMembers, insertBatch, updateBatch } from '../../store/batches';
import { findJob } from '../../store/jobs';
import type { DueRow } from '../../store/links';
import { claimRequests, releaseRequests } from '../../store/requests';
import type { BatchRecord } from '../../store/tables';
import { startHeartbeat } from '../../util/start-heartbeat';
import type { Step } from '../state/step';

/** With the wait for a late create, a dead sender blocks its rows for two minutes. */
export const LEASE = 45 * SECOND;
const RENEW_EVERY = 10 * SECOND;

/** A create is aborted this long before its lease ends, so that it never outlives it. */
const SAFETY_MARGIN = 5 * SECOND;

export const newBatchKey = () => randomBytes(8).toString('hex');

/** Another execution took some of the rows first, or the job was stopped. Nothing was sent. */
export class RowsTakenError extends Error {}

export type Intent = Pick<BatchRecord, 'key' | 'mode'> &
	Partial<
		Pick<BatchRecord, 'queue' | 'estimated_tokens' | 'estimated_cost' | 'fingerprint' | 'input_ref'>
	>;

/** The sole right to send some rows, recorded before they are sent and kept alive while they are. */
export class Lease {
	private readonly lost = new AbortController();
	private readonly stopRenewing: () => void;
	private expiry?: NodeJS.Timeout;

	/** Aborts when the lease can no longer be relied on. */
	readonly signal: AbortSignal = this.lost.signal;

	private constructor(
		private readonly step: Step,
		public batch: BatchRecord,
	) {
		// A renewal that fails is harmless until the lease runs out, and then `signal` aborts.
		this.stopRenewing = startHeartbeat(RENEW_EVERY, () => this.renew());
	}

	/** Throws `RowsTakenError` unless every row is still as it was read. */
	static async take(step: Step, intent: Intent, rows: readonly DueRow[]): Promise<Lease> {
		const { job } = step;
		const batch = await step.change(async (tx) => {
			const current = await findJob(tx, 'id', job.id);
			if (current?.state !== 'in_progress' || current.stop) throw new RowsTakenError();
			const record = await insertBatch(
				tx,
				{
					queue: '',
					estimated_tokens: 0,
					estimated_cost: 0,
					fingerprint: '',
					...intent,
					job: job.seq,
					credential_key: job.credential_key,
					state: 'intent',
					created_at: step.now,
					lease_until: step.now + LEASE,
				},
				rows.map(({ requestId }) => requestId),
			);
			if (!(await claimRequests(tx, record.seq, rows))) throw new RowsTakenError();
			return record;
		});
		const lease = new Lease(step, batch);
		try {
			// The transaction may have been slow, so the lease is checked again before it is used.
			await lease.renew();
			if (!lease.isHeld) throw new RowsTakenError();
		} catch (error) {
			lease.end();
			throw error;
		}
		return lease;
	}

	get isHeld(): boolean {
		return !this.signal.aborted && this.step.now < this.batch.lease_until - SAFETY_MARGIN;
	}

	/** Stops renewing. The lease then runs out by itself. */
	end(): void {
		this.stopRenewing();
		clearTimeout(this.expiry);
	}

	private async renew(): Promise<void> {
		const { step } = this;
		const changes = { lease_until: step.now + LEASE };
		const renewed = await updateBatch(step.context.store, { seq: this.batch.seq }, changes);
		// A lookup may have found the batch already; only `void` means that the rows are gone.
		if (!renewed || renewed.state === 'void') return this.lost.abort();
		this.batch = renewed;
		clearTimeout(this.expiry);
		const remaining = renewed.lease_until - SAFETY_MARGIN - step.now;
		this.expiry = setTimeout(() => this.lost.abort(), remaining).unref();
	}
}

/**
 * Gives back the rows that a batch still holds, as if it had never taken them. False if the batch
 * has changed since it was read.
 */
export function releaseBatch(
	step: Step,
	batch: BatchRecord,
	expected: Partial<Pick<BatchRecord, 'state' | 'lease_until'>> = { state: batch.state },
): Promise<boolean> {
	return step.change(async (tx) => {
		const released = await updateBatch(tx, { seq: batch.seq, ...expected }, { state: 'void' });
		if (released) await releaseRequests(tx, batch.seq, batchMembers(batch));
		return released !== undefined;
	});
}
