import { DAY } from '../../contract';
import { batchMembers, updateBatch } from '../../store/batches';
import { deleteBatch, deleteJob, jobsDueForPurge, purgedBatches } from '../../store/purge';
import { requestsOutside } from '../../store/requests';
import type { BatchRecord } from '../../store/tables';
import { bestEffort, type BatchContext } from '../state/context';
import { MAX_RETENTION_DAYS } from '../state/settings';
import { isUnsettled } from '../state/view-job';

/** Bounds the time that one call adds to the run that makes it. */
const JOBS_PER_CALL = 20;

export function deleteUpload(context: BatchContext, { seq, input_ref: upload }: BatchRecord) {
	return bestEffort(context, `delete the uploaded file ${upload}`, async () => {
		if (upload === null) return;
		await context.adapter.deleteInput(upload);
		await updateBatch(context.store, seq, { input_ref: null });
	});
}

/** Deletes the jobs whose retention is over, and the vendor files that this credential can reach. */
export async function cleanUp(context: BatchContext): Promise<void> {
	const { store, adapter, clock, credentialKey } = context;
	const now = clock.now();
	const jobs = await jobsDueForPurge(store, now, JOBS_PER_CALL);
	for (const job of jobs) await store.change(job.scope, (tx) => deleteJob(tx, job.seq, now));
	if (jobs.length > 0) await store.reclaimSpace();

	const giveUpBefore = now - MAX_RETENTION_DAYS * DAY;
	for (const batch of await purgedBatches(store, credentialKey, giveUpBefore)) {
		if (isUnsettled(batch) && (await isStillAwaited(context, batch))) continue;
		const { vendor_id: vendorId } = batch;
		const isGone =
			batch.credential_key === credentialKey &&
			(await deleteUpload(context, batch)) &&
			(await bestEffort(context, `delete the results of batch ${vendorId}`, async () => {
				if (vendorId !== null) await adapter.deleteResults(vendorId);
			}));
		if (isGone || batch.purged_at! < giveUpBefore) await deleteBatch(store, batch.seq);
		else {
			// To the back of the line, and no more calls to a vendor that may be down.
			await updateBatch(store, batch.seq, { lease_until: now });
			return;
		}
	}
}

async function isStillAwaited({ store }: BatchContext, batch: BatchRecord): Promise<boolean> {
	const members = batchMembers(batch);
	return (await requestsOutside(store, batch.seq, members)).size < members.length;
}
