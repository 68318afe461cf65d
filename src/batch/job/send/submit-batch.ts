import { LlmBatchVendorError } from '../../contract';
import type { SpooledPayload } from '../../payload';
import type { DueRow } from '../../store/links';
import type { BatchRecord } from '../../store/tables';
import { bestEffort } from '../lifecycle/clean-up';
import { Lease, releaseBatch, RowsTakenError } from '../lifecycle/lease';
import { learnFromRefusal, takeBack } from '../lifecycle/queue-refusal';
import { recordCreated, settleIntent } from '../lifecycle/recover-create';
import { failBatch } from '../lifecycle/store-results';
import { failure } from '../state/outcome';
import type { Step } from '../state/step';
import { failUnsendable } from './unsendable';

/** A batch that is encoded and not yet sent. */
export interface Draft {
	key: string;
	queue: string;
	payload: SpooledPayload;
	rows: DueRow[];
	tokens: number;
	cost: number;
}

/** Upload, then intent, then exactly one create, then the id. False if no batch is known to run. */
export async function submitBatch(step: Step, draft: Draft): Promise<boolean> {
	const { context } = step;
	const { key, queue, payload, rows } = draft;
	let lease: Lease | undefined;
	const recordIntent = async (upload: string | null) => {
		context.signal?.throwIfAborted();
		if (!(await step.maySpend())) throw new RowsTakenError();
		lease = await Lease.take(
			step,
			{
				key,
				mode: 'batch',
				queue,
				estimated_tokens: draft.tokens,
				estimated_cost: draft.cost,
				fingerprint: payload.fingerprint,
				input_ref: upload,
			},
			rows,
		);
		return lease.signal;
	};

	let vendorId: string;
	try {
		const options = { idempotencyKey: key, inputFingerprint: payload.fingerprint };
		const submitted = context.adapter.submit(payload, { ...options, beforeCreate: recordIntent });
		vendorId = (await submitted.finally(() => lease?.end())).batchId;
	} catch (error) {
		if (lease) return afterFailedCreate(step, lease.batch, error);
		if (error instanceof LlmBatchVendorError && error.fault === 'queue_full' && rows.length > 1) {
			await learnFromRefusal(step, { ...error, queue, tokens: draft.tokens });
		} else if (error instanceof LlmBatchVendorError && error.status === 413 && rows.length === 1) {
			await failUnsendable(step, [{ row: rows[0]!, reason: error.message }]);
			step.acted = true;
		} else if (!(error instanceof RowsTakenError)) {
			step.rideOut(error);
		}
		return false;
	}

	const batch = await recordCreated(step, lease!.batch, vendorId);
	if (batch?.vendor_id !== vendorId) {
		// This process stood still for so long that its rows were given to another batch.
		await bestEffort(context, `cancel batch ${vendorId}`, () =>
			context.adapter.cancelBatch(vendorId),
		);
		return false;
	}
	step.acted = true;
	return true;
}

async function afterFailedCreate(step: Step, batch: BatchRecord, error: unknown): Promise<boolean> {
	if (!(error instanceof LlmBatchVendorError)) throw error;
	if (error.outcomeUnknown) {
		step.rideOut(error);
		const found = (await settleIntent(step, batch)) !== undefined;
		step.acted ||= found;
		return found;
	}
	if (error.fault === 'queue_full') {
		await takeBack(step, batch, { ...error, message: error.message });
	} else if (error.fault === 'invalid') {
		await failBatch(step, batch, failure('error', error.message, null));
	} else {
		await releaseBatch(step, batch);
		step.rideOut(error);
	}
	return false;
}
