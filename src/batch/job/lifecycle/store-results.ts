import type { BatchState, RawResultItem } from '../../contract';
import { batchMembers, updateBatch } from '../../store/batches';
import { releaseRequests } from '../../store/requests';
import type { BatchRecord } from '../../store/tables';
import { CANCELLED, EXPIRED, failure, judge, type Judge, type Outcome } from '../state/outcome';
import type { Step } from '../state/step';
import { downloadResults } from './download-results';
import { OutcomeWriter } from './outcome-writer';

export const customIdOf = (key: string, position: number) => `${key}-${position}`;

/** The position of a result's request, or null for a line that is not this batch's. */
export function positionIn(batch: BatchRecord, { customId, index }: RawResultItem): number | null {
	const isOurs =
		index !== null && index < batch.request_count && customId === customIdOf(batch.key, index);
	return isOurs ? index : null;
}

/** Downloads an ended batch and gives each of its requests an outcome. Results are joined by id. */
export async function landBatch(
	step: Step,
	batch: BatchRecord,
	vendorId: string,
	state: BatchState,
): Promise<void> {
	const { adapter } = step.context;
	const members = batchMembers(batch);
	const writer = new OutcomeWriter(step, batch);
	const rules: Judge = {
		adapter,
		output: await step.output(),
		prices: await step.prices(),
		mode: 'batch',
		model:
			batch.queue || (step.job.settings.models.length === 1 ? step.job.settings.models[0] : ''),
	};
	// What we cancelled was no attempt, and whoever still wants those rows may send them.
	const released: number[] = [];
	const settle = (position: number, outcome: Outcome) => {
		if (outcome.status === 'cancelled' && batch.cancel) released.push(members[position]!);
		else writer.add(members[position]!, outcome);
	};

	let successes = 0;
	const { found, repeated, foreign } = await downloadResults(adapter, vendorId, {
		total: members.length,
		keyOf: (item) => positionIn(batch, item),
		async onResult(item, position) {
			if (item.providerStatus === 'success') successes++;
			settle(position, judge(item, rules));
			if (writer.isFull) await writer.endRun();
		},
	}).catch(async (error: unknown) => {
		await writer.flush();
		throw error;
	});

	const unreported = unreportedOutcome(state, successes);
	for (const position of members.keys()) {
		if (found.has(position)) continue;
		const answer = { ...unreported.answer, customId: customIdOf(batch.key, position) };
		settle(position, { ...unreported, answer });
	}
	const dropped = { repeated_lines: repeated, foreign_lines: foreign };
	await writer.flush(async (tx) => {
		await releaseRequests(tx, batch.seq, released);
		await updateBatch(tx, { seq: batch.seq, state: 'open' }, { state: 'landed', ...dropped });
	});
}

/** Gives every request that the batch still holds the same failure, and closes the batch. */
export async function failBatch(step: Step, batch: BatchRecord, outcome: Outcome): Promise<void> {
	const writer = new OutcomeWriter(step, batch);
	for (const requestId of batchMembers(batch)) writer.add(requestId, outcome);
	await writer.flush((tx) => updateBatch(tx, { seq: batch.seq }, { state: 'landed' }));
}

function unreportedOutcome({ status, counts, errorMessage }: BatchState, successes: number) {
	const mayBeBilled = counts ? counts.succeeded > successes : status === 'completed';
	if (mayBeBilled) {
		return failure(
			'missing',
			"The vendor's results lack this row, and it may have been billed. Turn on 'Retry Invalid Output' to send it again.",
			'billed',
		);
	}
	if (status === 'expired') return failure('expired', EXPIRED, 'free');
	if (status === 'cancelled') return failure('cancelled', CANCELLED, null);
	if (status === 'failed') {
		return failure('error', errorMessage ?? 'The vendor failed the batch and gave no reason', null);
	}
	return failure('missing', 'The vendor never reported this row. It was not billed.', 'free');
}
