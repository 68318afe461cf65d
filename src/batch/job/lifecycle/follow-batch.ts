import { IN_PROGRESS_STATUSES, LlmBatchVendorError } from '../../contract';
import { readBatch, updateBatch } from '../../store/batches';
import { jobsSharingBatch } from '../../store/jobs';
import type { BatchRecord } from '../../store/tables';
import { parseJob, tierAt } from '../state/job';
import { isLive } from '../state/liveness';
import { failure } from '../state/outcome';
import { afterLanding } from '../state/queue-limit';
import type { Step } from '../state/step';
import { deleteUpload } from './clean-up';
import { noteFound, noteNotFound } from './not-found';
import { takeBack } from './queue-refusal';
import { settleIntent } from './recover-create';
import { failBatch, landBatch } from './store-results';

/** Moves one unsettled batch on: finds it, polls it, cancels it when that is due, lands it. */
export async function followBatch(step: Step, unsettled: BatchRecord): Promise<void> {
	const batch = unsettled.state === 'intent' ? await settleIntent(step, unsettled) : unsettled;
	if (batch?.state !== 'open' || batch.vendor_id === null) return;
	try {
		await poll(step, batch, batch.vendor_id);
		await noteFound(step, batch);
	} catch (error) {
		if (error instanceof LlmBatchVendorError && error.fault === 'not_found') {
			await bearNotFound(step, batch);
		} else {
			step.rideOut(error);
		}
	}
}

async function poll(step: Step, polled: BatchRecord, vendorId: string): Promise<void> {
	const { context } = step;
	const state = await context.adapter.getBatch(vendorId);
	if (IN_PROGRESS_STATUSES.has(state.status)) {
		const finished = state.counts ? state.counts.succeeded + state.counts.failed : 0;
		if (finished !== polled.finished_count) {
			await updateBatch(context.store, { seq: polled.seq }, { finished_count: finished });
		}
		return cancelIfDue(step, polled, vendorId);
	}

	// Read again: another execution may have landed it, or been the one that cancelled it.
	const batch = await readBatch(context.store, polled.seq);
	if (batch?.state !== 'open') return;
	if (state.queueRefusal) {
		const message = state.errorMessage ?? "The vendor's queue has no room for this row";
		await takeBack(step, batch, { ...state.queueRefusal, message });
	} else {
		await landBatch(step, batch, vendorId, state);
		const limit = step.queueLimit(batch.queue);
		if (limit) step.learn(afterLanding(limit));
	}
	await deleteUpload(context, batch);
}

async function cancelIfDue(step: Step, batch: BatchRecord, vendorId: string): Promise<void> {
	const { adapter, store } = step.context;
	if (batch.cancel === 'sent') return;
	if (batch.cancel === null) {
		const isOverdue = step.tier === 'standard' && adapter.features.cancelKeepsResults;
		const isDue = step.job.stop?.reason === 'cancelled' || isOverdue;
		if (!isDue || (await isWantedElsewhere(step, batch))) return;
		// Recorded first, so that whoever lands the batch knows that the cancel was ours.
		await updateBatch(store, { seq: batch.seq }, { cancel: 'wanted' });
	}
	await adapter.cancelBatch(vendorId);
	await updateBatch(store, { seq: batch.seq }, { cancel: 'sent' });
	step.acted = true;
}

/** Whether another live job, not past its own deadline, waits for a row of this batch. */
export async function isWantedElsewhere(step: Step, batch: BatchRecord): Promise<boolean> {
	// A job of the standard tier sends no batch, so this one is another run's to cancel.
	if (step.job.settings.tier === 'standard' && batch.job !== step.job.seq) return true;
	for (const record of await jobsSharingBatch(step.context.store, step.job, batch.seq)) {
		const other = parseJob(record);
		if (tierAt(other, step.now) === 'batch' && (await isLive(step.context, other))) return true;
	}
	return false;
}

async function bearNotFound(step: Step, batch: BatchRecord): Promise<void> {
	const lost = `The vendor does not find batch ${batch.vendor_id} or its results`;
	if (!(await noteNotFound(step, batch))) {
		step.job.pacing.notice = `${lost} (it will be tried again)`;
		return;
	}
	const advice = `${lost}, and this row may have been billed. If the key was changed to another project's, change it back and use Get Results with that ID.`;
	await failBatch(step, batch, failure('missing', advice, 'billed'));
}
