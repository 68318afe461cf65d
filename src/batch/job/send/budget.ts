// Decides which rows a budget lets go. `recordIntent` then reserves their share in the store.
import { BUDGET_TOLERANCE, guessOutputTokens, readSpending } from '../state';
import type { CallMode, JobContext, JobStop, Spending } from '../state';
import { dueRequests, type Allowance, type DueRequest } from './due-requests';
import { WorstCases, type WorstCase } from './worst-case';

/** However short the answers so far, this many of the longest kind may just have been missed. */
const UNSEEN_ROWS = 3;

/** The margin for chance, in standard deviations. */
const DEVIATIONS = 2.5;

/** Its multiples spread any run of rows evenly, whatever pattern repeats in them. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** By row index. */
type Allowances = Map<number, Allowance>;

export class Budget {
	/** Some rows had to wait. */
	isFull = false;
	/** No row fits, and no batch in flight can give room back. */
	isSpent = false;

	constructor(
		private readonly context: JobContext,
		private readonly maxCostUsd: number,
	) {}

	/** The leading requests that fit at their worst. They are answered in seconds, so none is guessed at. */
	async admitCalls(requests: DueRequest[]): Promise<DueRequest[]> {
		const cases = await this.worstCases('ordinary');
		const admitted = await this.admit(
			requests.map((due) => cases.of(due)),
			cases,
			false,
		);
		return withAllowances(requests, admitted);
	}

	/**
	 * The due requests of the next wave of batches. Where not all fit, they are taken from all over
	 * the input, so that what they cost is a fair measure of the rest.
	 */
	async *admitWave(queueRoom: number): AsyncIterable<DueRequest[]> {
		const cases = await this.worstCases('batch');
		const rows: WorstCase[] = [];
		for await (const requests of dueRequests(this.context)) {
			for (const due of requests) rows.push(cases.of(due));
		}
		const place = ({ index }: WorstCase) => (index * GOLDEN_RATIO) % 1;
		rows.sort((a, b) => place(a) - place(b));
		const queued = rows.filter((row, at) => (queueRoom -= row.inputTokens) >= 0 || at === 0);
		const admitted = await this.admit(queued, cases, true);
		if (admitted.size === 0) return;
		for await (const requests of dueRequests(this.context))
			yield withAllowances(requests, admitted);
	}

	get stop(): JobStop {
		const message = `The 'Max Cost (USD)' of $${this.maxCostUsd} is used up, so the remaining rows were not sent. Raise it to have them answered.`;
		return { reason: 'budget', message };
	}

	private async worstCases(mode: CallMode) {
		return new WorstCases(this.context, await this.context.prices(), mode);
	}

	private async admit(
		rows: WorstCase[],
		cases: WorstCases,
		mayMeasure: boolean,
	): Promise<Allowances> {
		const { store, job } = this.context;
		const { committedUsd, isInFlight, rowUsd, sample } = await readSpending(store, job);
		const leftUsd = this.maxCostUsd - committedUsd;
		const mostUsd = this.maxCostUsd * BUDGET_TOLERANCE - committedUsd;
		const admitted = fit(rows, leftUsd, mostUsd, mayMeasure ? sample : undefined);
		const [first] = rows;
		const isStuck = first !== undefined && admitted.size === 0 && !isInFlight;
		// A row whose worst case does not fit goes alone, with its answer capped at what is left.
		const lone =
			isStuck &&
			rowUsd <= leftUsd &&
			cases.within(
				first,
				leftUsd,
				guessOutputTokens(job.settings, first.mostOutputTokens).expected,
			);
		if (lone) admitted.set(lone.index, { ...lone, heldUsd: leftUsd });
		this.isSpent = isStuck && !lone;
		this.isFull = admitted.size < rows.length;
		return admitted;
	}
}

/** The leading rows that are expected to cost `leftUsd` at most, and are most unlikely to pass `mostUsd`. */
function fit(rows: WorstCase[], leftUsd: number, mostUsd: number, sample?: Spending['sample']) {
	const admitted: Allowances = new Map();
	const total = { expected: 0, high: 0, variance: 0, worst: 0, held: 0 };
	for (const { index, worstUsd, outputCap, isLong } of rows) {
		const { usual, high } = sharesOfWorst(worstUsd, isLong ? undefined : sample);
		total.expected += usual * worstUsd;
		total.high += high * worstUsd;
		total.variance += Math.max(0, high * (1 - high)) * worstUsd ** 2;
		total.worst += Math.max(1, high) * worstUsd;
		const held = Math.min(total.worst, total.high + DEVIATIONS * Math.sqrt(total.variance));
		if (!(total.expected <= leftUsd && held <= mostUsd)) break;
		admitted.set(index, { worstUsd, outputCap, heldUsd: held - total.held });
		total.held = held;
	}
	return admitted;
}

/**
 * What share of its worst case a row costs: as measured, and as it may be for all we know. Costs vary
 * most if each is either nothing or the worst, so the margin is that of a share among `count` draws.
 */
function sharesOfWorst(worstUsd: number, sample?: Spending['sample']) {
	if (!sample?.count) return { usual: 1, high: 1 };
	const usual = sample.costUsd / sample.worstUsd;
	if (usual >= 1) return { usual, high: usual };
	// Small rows tell little about a large one.
	const count = Math.min(sample.count, sample.worstUsd / worstUsd);
	const margin = (DEVIATIONS * Math.sqrt(count * usual * (1 - usual)) + UNSEEN_ROWS) / count;
	return { usual, high: Math.min(1, usual + margin) };
}

const withAllowances = (requests: DueRequest[], admitted: Allowances): DueRequest[] =>
	requests
		.filter(({ row }) => admitted.has(row.index))
		.map((due) => ({ ...due, allowance: admitted.get(due.row.index) }));
