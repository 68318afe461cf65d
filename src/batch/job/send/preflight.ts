import { LlmBatchVendorError } from '../../contract';
import { readDueRows } from '../../store/links';
import { lensOf, type JobStop } from '../state/job';
import type { Outcome } from '../state/outcome';
import type { Step } from '../state/step';
import { estimateTokens } from '../state/stored-request';
import type { Budget } from './budget';
import { callOrdinary, withRowsHeld } from './call-ordinary';
import { dueRequests, type DueRequest } from './due-requests';

/** Below this, a mistake costs too little time or money to be worth a call at the full price. */
export const PREFLIGHT_FROM_ROWS = 20;

/** One or two rows may fail for reasons of their own. */
const TRIES = 3;

const ROWS_PER_LOOK = 5000;

/**
 * Sends one row ahead as an ordinary call and keeps its answer, so that a wrong model, parameter
 * or schema shows in seconds. Gives the reason to stop if the settings are to blame.
 */
export async function preflight(step: Step, budget: Budget): Promise<JobStop | undefined> {
	let failure: Outcome | undefined;
	let nextRow = 0;
	for (let tries = 0; tries < TRIES; tries++) {
		const due = await pickRow(step, tries, nextRow);
		if (!due) return undefined;
		nextRow = due.row.index + 1;
		failure = await tryRow(step, due, budget);
		if (!failure) return undefined;
	}
	const message = `${TRIES} trial rows failed, so no batch was created: ${failure?.answer.error}`;
	return { reason: 'rejected', message };
}

/** Neighbours are often alike, so the tries are spread over the input. */
async function pickRow(step: Step, tries: number, fromRow: number) {
	// In a recurring backfill, the rows that are always refused gather at the front.
	if (tries === TRIES - 1) return lastDue(step, fromRow);
	const spread = Math.floor((tries * step.job.settings.rowCount) / TRIES);
	return (await firstDue(step, Math.max(fromRow, spread))) ?? firstDue(step, fromRow);
}

async function lastDue(step: Step, fromRow: number): Promise<DueRequest | undefined> {
	const { job, context } = step;
	for (let end = job.settings.rowCount; end > fromRow; end -= ROWS_PER_LOOK) {
		const range = { fromRow: Math.max(fromRow, end - ROWS_PER_LOOK), toRow: end, limit: Infinity };
		const last = (await readDueRows(context.store, lensOf(job), range)).at(-1);
		if (last) return firstDue(step, last.index);
	}
	return undefined;
}

async function firstDue(step: Step, fromRow: number): Promise<DueRequest | undefined> {
	for await (const [due] of dueRequests(step, fromRow, 1)) return due;
	return undefined;
}

/** Gives the outcome if it speaks against the settings. */
async function tryRow(step: Step, due: DueRequest, budget: Budget): Promise<Outcome | undefined> {
	const reserved = budget.reserve(due.shared.model, estimateTokens(due), 'ordinary');
	if (reserved === null) return undefined;
	return withRowsHeld(step, [due], async (keep) => {
		const outcome = await callOrdinary(step, due).catch(letBatchProceed);
		budget.settle(reserved, outcome);
		// A refusal was free, so that row still gets its turn in the batch.
		if (outcome?.status === 'error') return outcome.retry ? undefined : outcome;
		if (outcome) await keep(due, outcome);
		const willGetMoreRoom = outcome?.cutOff && step.job.settings.retryInvalid;
		return outcome?.status === 'invalid_output' && !willGetMoreRoom ? outcome : undefined;
	});
}

/** An endpoint that takes only batches, or is busy just now, says nothing about the settings. */
function letBatchProceed(error: unknown): undefined {
	const isNoVerdict =
		error instanceof LlmBatchVendorError &&
		// A key may be allowed batches and nothing else.
		(error.isTransient ||
			error.status === 403 ||
			['unsupported', 'not_found'].includes(error.fault));
	if (!isNoVerdict) throw error;
	return undefined;
}
