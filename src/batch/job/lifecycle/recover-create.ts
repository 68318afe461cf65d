import { LlmBatchError, LlmBatchVendorError, MINUTE, SECOND } from '../../contract';
import { claimedVendorIds, readBatch, updateBatch } from '../../store/batches';
import type { BatchRecord } from '../../store/tables';
import { failure } from '../state/outcome';
import type { Step } from '../state/step';
import { deleteUpload } from './clean-up';
import { releaseBatch } from './lease';
import { noteFound, noteNotFound } from './not-found';
import { failBatch, positionIn } from './store-results';

/** Vendors' clocks differ from ours, and count whole seconds. */
const CLOCK_SKEW = 5 * MINUTE;

/** After its lease ends no create is in flight, but the vendor may take this long to list it. */
const LATE_CREATE = 75 * SECOND;

/**
 * `unknown`: the lookup failed, or a batch that may be ours is still running. `hidden`: the list,
 * or the results that would tell, are not to be found. `impossible`: there is no way to look.
 */
type Lookup = { vendorId: string } | 'absent' | 'unknown' | 'hidden' | 'impossible';

const isNotFound = (error: unknown) =>
	error instanceof LlmBatchVendorError && error.fault === 'not_found';

/**
 * Finds out what became of a create that gave no clear answer, and gives the batch if it exists.
 * Its rows stay held until a complete lookup shows that it does not.
 */
export async function settleIntent(step: Step, batch: BatchRecord): Promise<BatchRecord | void> {
	const { context } = step;
	const unchanged = { state: batch.state, lease_until: batch.lease_until };
	if (batch.mode === 'ordinary') {
		// An ordinary call cannot be looked up: those in flight when their sender died are sent again.
		if (step.now > batch.lease_until) await releaseBatch(step, batch, unchanged);
		return;
	}

	const isOver = step.now > batch.lease_until + LATE_CREATE;
	const lookup = await lookUp(step, batch);
	if (typeof lookup === 'object') return recordCreated(step, batch, lookup.vendorId);
	if (isOver && lookup === 'absent') {
		if (await releaseBatch(step, batch, unchanged)) await deleteUpload(context, batch);
		return;
	}

	if (lookup !== 'hidden') await noteFound(step, batch);
	const isHopeless =
		lookup === 'hidden' ? await noteNotFound(step, batch) : lookup === 'impossible';
	const created = new Date(batch.created_at).toISOString();
	const doubt = `It is not known whether the vendor created a batch of ${batch.request_count} rows at ${created}`;
	const check = `Look in the vendor's console for a batch of that size whose IDs start with ${batch.key}.`;
	if (isOver && isHopeless) {
		if (step.job.stop)
			return failBatch(step, batch, failure('missing', `${doubt}. ${check}`, null));
		throw new LlmBatchError(
			`${doubt}, and its batches cannot be looked up`,
			`${check} If it is there, use Get Results with its ID. If not, cancel job ${step.job.id}, and the next run sends these rows.`,
		);
	}
	if (step.now > batch.lease_until || step.fault) {
		step.job.pacing.notice = `${doubt}. Those rows are not sent again until that is settled. ${check}`;
	}
}

/** Gives the batch as it now is; it is `void` if its rows were given up before the id was known. */
export async function recordCreated(step: Step, batch: BatchRecord, vendorId: string) {
	const { store } = step.context;
	const changes = { state: 'open', vendor_id: vendorId, not_found_since: null } as const;
	const record = () => updateBatch(store, { seq: batch.seq, state: 'intent' }, changes);
	return (await step.insist(record)) ?? (await readBatch(store, batch.seq));
}

async function lookUp(step: Step, batch: BatchRecord): Promise<Lookup> {
	const { adapter } = step.context;
	const notBefore = batch.created_at - CLOCK_SKEW;
	try {
		if (adapter.orphanLookup === 'none') return 'impossible';
		if (adapter.orphanLookup === 'results') return await proveByResults(step, batch, notBefore);
		const { key, fingerprint, input_ref: upload } = batch;
		const vendorId = await adapter.findOrphanedBatch(key, fingerprint, notBefore, upload);
		return vendorId === null ? 'absent' : { vendorId };
	} catch (error) {
		if (isNotFound(error)) return 'hidden';
		const hasNoList =
			error instanceof LlmBatchVendorError && ['unsupported', 'invalid'].includes(error.fault);
		if (hasNoList) return 'impossible';
		step.rideOut(error);
		return 'unknown';
	}
}

/** Where batches have no label, only the key in a candidate's results shows whose it is. */
async function proveByResults(step: Step, batch: BatchRecord, notBefore: number): Promise<Lookup> {
	const { adapter, store } = step.context;
	const notAfter = batch.lease_until + LATE_CREATE + CLOCK_SKEW;
	const listed = await adapter.listOrphanCandidates(batch.request_count, notBefore);
	const claimed = await claimedVendorIds(
		store,
		batch.credential_key,
		listed.map(({ batchId }) => batchId),
	);
	const ruledOut = JSON.parse(batch.ruled_out) as string[];
	let lookup: Lookup = 'absent';
	for (const { batchId, createdAt, ended } of listed) {
		if (createdAt > notAfter || claimed.has(batchId) || ruledOut.includes(batchId)) continue;
		const isOurs = ended ? await holdsKeyOf(step, batch, batchId) : undefined;
		if (isOurs) return { vendorId: batchId };
		if (isOurs === false) {
			ruledOut.push(batchId);
			await updateBatch(store, { seq: batch.seq }, { ruled_out: JSON.stringify(ruledOut) });
		} else if (lookup !== 'unknown') {
			lookup = ended ? 'hidden' : 'unknown';
		}
	}
	return lookup;
}

/** Undefined if the results show too few ids to tell: one foreign line does not rule a batch out. */
async function holdsKeyOf(step: Step, batch: BatchRecord, vendorId: string) {
	const enoughToRuleOut = Math.min(batch.request_count, 100);
	let foreign = 0;
	try {
		for await (const item of await step.context.adapter.iterResults(vendorId)) {
			if (positionIn(batch, item) !== null) return true;
			if (item.customId !== null && ++foreign > enoughToRuleOut) break;
		}
	} catch (error) {
		// One candidate without results must not keep the others from being read.
		if (!isNotFound(error)) throw error;
	}
	return foreign >= enoughToRuleOut ? false : undefined;
}
