// How many of the leading rows an amount of money lets go, and what each then reserves.
import type { Allowance } from './due-requests';
import { DEVIATIONS, type Sample } from './sample';
import type { WorstCase } from './worst-case';

/** By request id. */
export type Allowances = Map<number, Allowance>;

/** A wave of files may have this many rows for each in the sample, each this many times as dear. */
const FILE_WAVE = { growth: 4, margin: 5 };

const WORST = { usual: 1, high: 1 };

/** The rows are expected to cost `leftUsd` at most, and are most unlikely to pass `mostUsd`. */
export function fitRows(rows: WorstCase[], leftUsd: number, mostUsd: number, sample?: Sample) {
	const admitted: Allowances = new Map();
	const total = { expected: 0, high: 0, variance: 0, worst: 0, held: 0 };
	for (const row of rows) {
		const { worstUsd, outputCap } = row;
		const { usual, high } = sample?.sharesOf(row) ?? WORST;
		total.expected += usual * worstUsd;
		total.high += high * worstUsd;
		total.variance += Math.max(0, high * (1 - high)) * worstUsd ** 2;
		total.worst += Math.max(1, high) * worstUsd;
		const held = Math.min(total.worst, total.high + DEVIATIONS * Math.sqrt(total.variance));
		if (!(total.expected <= leftUsd && held <= mostUsd)) break;
		admitted.set(row.requestId, { worstUsd, outputCap, heldUsd: held - total.held });
		total.held = held;
	}
	return admitted;
}

/**
 * A file's worst case, a full context window, can be the whole budget, and no sample rules that out.
 * So the files are taken to be like those before them, in waves that grow step by step.
 */
export function fitFiles(rows: WorstCase[], leftUsd: number, sample: Sample) {
	const admitted: Allowances = new Map();
	for (const row of rows.slice(0, FILE_WAVE.growth * sample.count)) {
		const { worstUsd, worstWithoutFilesUsd, outputCap } = row;
		const likelyUsd = worstWithoutFilesUsd + FILE_WAVE.margin * sample.rowUsd;
		const heldUsd = sample.predicts(row) ? Math.min(worstUsd, likelyUsd) : worstUsd;
		leftUsd -= heldUsd;
		if (leftUsd < 0) break;
		admitted.set(row.requestId, { worstUsd, outputCap, heldUsd });
	}
	return admitted;
}
