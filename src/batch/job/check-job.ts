import { isVendorFault, LlmBatchVendorError } from '../contract';
import { retryAuthFaults } from '../util';
import { advance, type AdvanceOptions, type AdvanceResult } from './advance';
import { summarizeForeignBatch } from './results/foreign-batch';
import { isJobId, type BatchContext } from './state';

export const JOBS_AT_ONCE = 4;

/** One check: `advance` for a job, a status call for a vendor's batch. */
export async function checkJob(
	context: BatchContext,
	id: string,
	options: AdvanceOptions,
): Promise<AdvanceResult> {
	if (isJobId(id)) return advance(context, id, options);
	const poll = () => context.adapter.getBatch(id);
	const state = await retryAuthFaults(context.clock, poll).catch((error: unknown) => {
		if (!isVendorFault(error, 'not_found')) throw error;
		throw new LlmBatchVendorError(`'${id}' is neither a job ID nor a batch of this account`, {
			...error,
			remedy: "Check 'Job ID', and that the provider and credential are those that submitted it.",
		});
	});
	const job = summarizeForeignBatch(context, id, state);
	return { job, done: job.status === 'ended', acted: false, notBefore: 0, deadline: Infinity };
}
