import { LlmBatchVendorError } from '../../contract';
import { lastDueRow } from '../../store';
import { estimateTokens, statusRulesOf } from '../state';
import type { JobContext, JobStop, RowOutcome } from '../state';
import type { Budget } from './budget';
import { callOrdinary, keepOutcome, withRowsHeld } from './call-ordinary';
import { dueRequests, type DueRequest } from './due-requests';

/** Below this, a mistake costs too little time or money to be worth a call at the full price. */
export const PREFLIGHT_FROM_ROWS = 20;

/** One or two rows may fail for reasons of their own. */
const TRIES = 3;

/**
 * Sends one row ahead as an ordinary call and keeps its answer, so that a wrong model, parameter
 * or schema shows in seconds. Gives the reason to stop if the settings are to blame.
 */
export async function preflight(context: JobContext, budget: Budget): Promise<JobStop | undefined> {
	let failure: RowOutcome | undefined;
	let nextRow = 0;
	for (let tries = 0; tries < TRIES; tries++) {
		const due = await pickRow(context, tries, nextRow);
		if (!due) return undefined;
		nextRow = due.row.index + 1;
		failure = await tryRow(context, due, budget);
		if (!failure) return undefined;
	}
	const message = `${TRIES} trial rows failed, so no batch was created: ${failure?.answer.error}`;
	return { reason: 'rejected', message };
}

/** Neighbours are often alike, so the tries are spread over the input. */
async function pickRow(context: JobContext, tries: number, fromRow: number) {
	const { store, job } = context;
	// In a recurring backfill, the rows that are always refused gather at the front.
	const spread =
		tries === TRIES - 1
			? await lastDueRow(store, statusRulesOf(job))
			: Math.floor((tries * job.settings.rowCount) / TRIES);
	return (await firstDue(context, Math.max(fromRow, spread))) ?? firstDue(context, fromRow);
}

async function firstDue(context: JobContext, fromRow: number): Promise<DueRequest | undefined> {
	for await (const [due] of dueRequests(context, fromRow, 1)) return due;
	return undefined;
}

/** Gives the outcome if it speaks against the settings. */
async function tryRow(context: JobContext, due: DueRequest, budget: Budget) {
	const reserved = budget.reserve(due.shared.model, estimateTokens(due), 'ordinary');
	if (reserved === null) return undefined;
	return withRowsHeld(context, [due], async (lease) => {
		const outcome = await callOrdinary(context, due).catch(ignoreUnrelatedFault);
		budget.settle(reserved, outcome);
		// A refusal was free, so that row still gets its turn in the batch.
		if (outcome?.status === 'error') return outcome.retry ? undefined : outcome;
		if (outcome) await keepOutcome(context, lease, due.row, outcome);
		const willGetMoreRoom = outcome?.cutOff && context.job.settings.retryInvalid;
		return outcome?.status === 'invalid_output' && !willGetMoreRoom ? outcome : undefined;
	});
}

/** An endpoint that takes only batches, or is busy just now, says nothing about the settings. */
function ignoreUnrelatedFault(error: unknown): undefined {
	if (!(error instanceof LlmBatchVendorError)) throw error;
	// A key may be allowed batches and nothing else.
	const isNotOffered = error.status === 403 || ['unsupported', 'not_found'].includes(error.fault);
	if (!isNotOffered && !error.isTransient) throw error;
}
