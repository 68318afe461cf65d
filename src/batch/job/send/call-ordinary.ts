import { describeError, LlmBatchInputError, LlmBatchVendorError } from '../../contract';
import { updateBatch } from '../../store/batches';
import { releaseRequests } from '../../store/requests';
import { Lease, newBatchKey } from '../lifecycle/lease';
import { OutcomeWriter } from '../lifecycle/outcome-writer';
import { failure, judge, type Outcome } from '../state/outcome';
import type { Step } from '../state/step';
import { loadAttachments, toRequest, type DueRequest } from './due-requests';

/**
 * Sends one row at the full price. A fault that says nothing about the row, such as a rate limit
 * or a bad key, is thrown.
 */
export async function callOrdinary(step: Step, due: DueRequest): Promise<Outcome> {
	const { adapter } = step.context;
	const output = await step.output();
	const request = toRequest(step, due);
	if (due.attachments) request.attachments = await loadAttachments(step, due);
	const rules = { adapter, output, prices: await step.prices(), model: request.model };
	try {
		return judge(await adapter.callOnce(request, output.spec), { ...rules, mode: 'ordinary' });
	} catch (error) {
		if (error instanceof LlmBatchInputError) return failure('error', describeError(error), null);
		if (!(error instanceof LlmBatchVendorError)) throw error;
		if (error.fault === 'invalid' || error.status === 413) {
			return failure('error', error.message, null);
		}
		if (error.fault !== 'interrupted') throw error;
		const lost = `${error.message}. The call may have been billed; turn on 'Retry Invalid Output' to send it again.`;
		return failure('missing', lost, 'billed');
	}
}

/** Stores one row's outcome at once, so that a crash loses only the calls in flight. */
export type KeepOutcome = (due: DueRequest, outcome: Outcome) => Promise<void>;

/** Holds the rows while `work` calls for them. Those it gives no outcome are left as they were. */
export async function withRowsHeld<Result>(
	step: Step,
	requests: DueRequest[],
	work: (keep: KeepOutcome, lease: Lease) => Promise<Result>,
): Promise<Result> {
	const rows = requests.map(({ row }) => row);
	const lease = await Lease.take(step, { key: newBatchKey(), mode: 'ordinary' }, rows);
	const { batch } = lease;
	const writer = new OutcomeWriter(step, batch);
	const keep: KeepOutcome = (due, outcome) =>
		step.insist(() => {
			writer.add(due.row.requestId, outcome);
			return writer.flush();
		});
	try {
		return await work(keep, lease);
	} finally {
		lease.end();
		await step.change(async (tx) => {
			const ids = rows.map(({ requestId }) => requestId);
			await releaseRequests(tx, batch.seq, ids);
			await updateBatch(tx, { seq: batch.seq }, { state: 'landed' });
		});
	}
}
