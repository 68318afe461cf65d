import { LlmBatchVendorError } from '../../contract';
import { compileOutput, type CompiledOutput } from '../../output';
import type { PriceList } from '../../pricing';
import type { Sql } from '../../store/store';
import { retryStoreFaults } from '../../util/retry-store-faults';
import type { BatchContext } from './context';
import { loadPrices } from './costs';
import { tierAt, type Job } from './job';
import type { QueueLimit } from './queue-limit';

/** What the parts of one `advance` call share. */
export class Step {
	/** Something was sent or cancelled, so another check is worth making at once. */
	acted = false;
	/** The last fault that waiting may cure. */
	fault?: LlmBatchVendorError;

	private compiledOutput?: Promise<CompiledOutput>;
	private priceList?: Promise<PriceList>;

	constructor(
		readonly context: BatchContext,
		readonly job: Job,
		/** Asked just before spending, since the answer may be slow to get. */
		readonly maySpend: () => Promise<boolean>,
	) {}

	get now(): number {
		return this.context.clock.now();
	}

	get tier() {
		return tierAt(this.job, this.now);
	}

	output(): Promise<CompiledOutput> {
		return (this.compiledOutput ??= compileOutput(this.job.settings.output));
	}

	prices(): Promise<PriceList> {
		return (this.priceList ??= loadPrices(this.context.adapter, this.job.settings));
	}

	change<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result> {
		return this.context.store.change(this.job.scope, work);
	}

	/** For a repeatable write of something paid for, which only this process knows of. */
	insist<Result>(write: () => Promise<Result>): Promise<Result> {
		return retryStoreFaults(this.context.clock, write);
	}

	/** Notes a fault that waiting may cure, and throws any other. */
	rideOut(error: unknown): void {
		this.context.signal?.throwIfAborted();
		if (!(error instanceof LlmBatchVendorError && error.isTransient)) throw error;
		this.fault = error;
		this.job.pacing.notice = `${error.message} (it will be tried again)`;
		if (error.retryAfterMs) this.pause(error.retryAfterMs);
	}

	/** Makes no call to the vendor for this long. */
	pause(ms: number): void {
		this.job.pacing.notBefore = Math.max(this.job.pacing.notBefore ?? 0, this.now + ms);
	}

	queueLimit(queue: string): QueueLimit | undefined {
		return this.job.pacing.queues.find((limit) => limit.queue === queue);
	}

	learn(limit: QueueLimit): void {
		const others = this.job.pacing.queues.filter(({ queue }) => queue !== limit.queue);
		this.job.pacing.queues = [...others, limit];
	}
}
