import { SECOND } from '../../contract';
import { updateBatch, type BatchRecord, type DueRow } from '../../store';
import { startHeartbeat } from '../../util';
import type { JobContext } from '../state';
import { LEASE, recordIntent, RowsTakenError, type Intent } from './transitions';

const RENEW_EVERY = 10 * SECOND;

/** A create is aborted this long before its lease ends, so that it never outlives it. */
const SAFETY_MARGIN = 5 * SECOND;

/** The sole right to send some rows, recorded before they are sent and kept alive while they are. */
export class Lease {
	private readonly lost = new AbortController();
	private readonly stopRenewing: () => void;
	private expiry?: NodeJS.Timeout;

	/** Aborts when the lease can no longer be relied on. */
	readonly signal: AbortSignal = this.lost.signal;

	private constructor(
		private readonly context: JobContext,
		public batch: BatchRecord,
	) {
		// A renewal that fails is harmless until the lease runs out, and then `signal` aborts.
		this.stopRenewing = startHeartbeat(RENEW_EVERY, () => this.renew());
	}

	/** Throws `RowsTakenError` unless every row is still as it was read. */
	static async take(context: JobContext, rows: readonly DueRow[], intent?: Intent): Promise<Lease> {
		const lease = new Lease(context, await recordIntent(context, rows, intent));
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
		return (
			!this.signal.aborted && this.context.clock.now() < this.batch.lease_until - SAFETY_MARGIN
		);
	}

	/** Stops renewing. The lease then runs out by itself. */
	end(): void {
		this.stopRenewing();
		clearTimeout(this.expiry);
	}

	private async renew(): Promise<void> {
		const { store, clock } = this.context;
		const changes = { lease_until: clock.now() + LEASE };
		const renewed = await updateBatch(store, this.batch.seq, changes);
		// A lookup may have found the batch already; only `void` means that the rows are gone.
		if (!renewed || renewed.state === 'void') return this.lost.abort();
		this.batch = renewed;
		clearTimeout(this.expiry);
		const remaining = renewed.lease_until - SAFETY_MARGIN - clock.now();
		this.expiry = setTimeout(() => this.lost.abort(), remaining).unref();
	}
}
