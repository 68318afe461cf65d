import { updateBatch } from '../../store/batches';
import type { DueRow } from '../../store/links';
import { Lease, newBatchKey } from '../lifecycle/lease';
import { OutcomeWriter } from '../lifecycle/outcome-writer';
import { failure } from '../state/outcome';
import type { Step } from '../state/step';

export interface UnsendableRow {
	row: DueRow;
	reason: string;
}

/** Fails, for good, rows that no batch can carry. */
export async function failUnsendable(step: Step, unsendable: UnsendableRow[]): Promise<void> {
	if (unsendable.length === 0) return;
	const rows = unsendable.map(({ row }) => row);
	const lease = await Lease.take(step, { key: newBatchKey(), mode: 'ordinary' }, rows);
	lease.end();
	const writer = new OutcomeWriter(step, lease.batch);
	for (const { row, reason } of unsendable) {
		writer.add(row.requestId, failure('error', reason, null));
	}
	await writer.flush((tx) => updateBatch(tx, { seq: lease.batch.seq }, { state: 'landed' }));
}
