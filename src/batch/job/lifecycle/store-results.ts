import type { BatchState, RawResultItem } from '../../contract';
import { batchMembers, updateBatch } from '../../store/batches';
import { releaseRequests } from '../../store/requests';
import type { BatchRecord } from '../../store/tables';
import { CANCELLED, EXPIRED, failure, judge, type Judge, type Outcome } from '../state/outcome';
import { OutcomeWriter } from './outcome-writer';
import type { Step } from '../state/step';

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

	// For each position, the last download that had it.
	const seenIn = new Uint32Array(members.length);
	let unseen = members.length;
	let successes = 0;
	let dropped = { repeated_lines: 0, foreign_lines: 0 };
	try {
		// A file can end early or hold a broken line, so it is read until that brings nothing new.
		for (
			let download = 1, unseenBefore = Infinity;
			unseen > 0 && unseen < unseenBefore;
			download++
		) {
			unseenBefore = download === 1 ? Infinity : unseen;
			dropped = { repeated_lines: 0, foreign_lines: 0 };
			for await (const item of await adapter.iterResults(vendorId)) {
				const position = positionIn(batch, item);
				if (position === null) dropped.foreign_lines++;
				else if (seenIn[position] === download) dropped.repeated_lines++;
				else {
					if (!seenIn[position]) {
						unseen--;
						if (item.providerStatus === 'success') successes++;
						settle(position, judge(item, rules));
					}
					seenIn[position] = download;
					if (writer.isFull) await writer.endRun();
				}
			}
		}
	} catch (error) {
		await writer.flush();
		throw error;
	}

	const unreported = unreportedOutcome(state, successes);
	seenIn.forEach((download, position) => {
		if (download) return;
		const answer = { ...unreported.answer, customId: customIdOf(batch.key, position) };
		settle(position, { ...unreported, answer });
	});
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
