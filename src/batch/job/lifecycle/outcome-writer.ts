import { insertAnswers } from '../../store/answers';
import { addSpending, type Spending } from '../../store/batches';
import { endAttempts, requestsOutside } from '../../store/requests';
import type { Sql } from '../../store/store';
import type { BatchRecord } from '../../store/tables';
import { WriteBehind } from '../../util/write-behind';
import { addUsd } from '../state/costs';
import type { Outcome } from '../state/outcome';
import type { Step } from '../state/step';
import { packAnswer } from '../state/stored-answer';

/**
 * Results arrive shuffled. They are sorted in runs before they are cut into chunks, so that reading
 * rows in order needs only one chunk of each run in memory. Runs are kept few, and within that short,
 * so that the store writes one while the next is downloaded.
 */
const MOST_RUNS = 32;
const SHORTEST_RUN_CHARACTERS = 2_000_000;
const LONGEST_RUN_CHARACTERS = 32_000_000;
const CHUNK_CHARACTERS = 300_000;

interface Entry extends Omit<Outcome, 'answer'>, Omit<Spending, 'saved'> {
	requestId: number;
	json: string;
}

/** Stores the outcomes of one batch. Storing one twice changes nothing. */
export class OutcomeWriter {
	private entries: Entry[] = [];
	private characters = 0;
	private readonly writes = new WriteBehind();

	constructor(
		private readonly step: Step,
		private readonly batch: BatchRecord,
	) {}

	get isFull(): boolean {
		const mayEnd =
			!this.writes.isBusy && this.entries.length * MOST_RUNS >= this.batch.request_count;
		return this.characters >= (mayEnd ? SHORTEST_RUN_CHARACTERS : LONGEST_RUN_CHARACTERS);
	}

	add(requestId: number, { answer, status, retry, cutOff, savedUsd }: Outcome): void {
		const json = JSON.stringify(packAnswer(requestId, answer));
		const billed = status === 'success' || status === 'invalid_output';
		this.characters += json.length;
		this.entries.push({
			requestId,
			json,
			status,
			retry,
			cutOff,
			savedUsd,
			billedCount: Number(billed),
			inputTokens: answer.usage?.inputTokens ?? 0,
			outputTokens: answer.usage?.outputTokens ?? 0,
			// A missing row has no figure to add, and must not hide the job's other costs.
			cost: billed ? answer.costUsd : 0,
		});
	}

	/** Starts storing what was added, and waits only for the run before it. */
	async endRun(): Promise<void> {
		await this.writes.start(() => this.store());
	}

	/** Stores all that was added. `last` runs in the same transaction as the final outcomes. */
	async flush(last?: (tx: Sql) => Promise<unknown>): Promise<void> {
		await this.writes.finish();
		await this.store(last);
	}

	private async store(last?: (tx: Sql) => Promise<unknown>): Promise<void> {
		const entries = this.entries.sort((a, b) => a.requestId - b.requestId);
		this.entries = [];
		this.characters = 0;
		if (entries.length === 0 && !last) return;
		await this.step.change(async (tx) => {
			if (entries.length > 0) await this.write(tx, entries);
			await last?.(tx);
		});
	}

	private async write(tx: Sql, all: Entry[]): Promise<void> {
		const { batch, step } = this;
		const ids = (entries: Entry[]) => entries.map(({ requestId }) => requestId);
		// An earlier download, or another execution, may have stored some already.
		const stored = await requestsOutside(tx, batch.seq, ids(all));
		const entries = stored.size > 0 ? all.filter(({ requestId }) => !stored.has(requestId)) : all;
		for (const chunk of inChunks(entries)) {
			const outcomes = chunk.map(({ json }) => json);
			const answer = await insertAnswers(tx, batch.job, batch.vendor_id, outcomes);
			const alike = Map.groupBy(chunk, ({ status, retry, cutOff }) =>
				status === 'success' ? status : `${status} ${retry} ${cutOff}`,
			);
			for (const group of alike.values()) {
				await endAttempts(tx, batch.seq, ids(group), group[0]!, answer, step.now);
			}
		}
		await addSpending(tx, batch.seq, spendingOf(entries));
	}
}

function* inChunks(entries: Entry[]): Iterable<Entry[]> {
	let first = 0;
	let characters = 0;
	for (const [index, { json }] of entries.entries()) {
		characters += json.length;
		if (characters < CHUNK_CHARACTERS && index < entries.length - 1) continue;
		yield entries.slice(first, index + 1);
		first = index + 1;
		characters = 0;
	}
}

function spendingOf(entries: Entry[]): Spending {
	const total: Spending = { billedCount: 0, inputTokens: 0, outputTokens: 0, cost: 0, saved: 0 };
	for (const entry of entries) {
		total.billedCount += entry.billedCount;
		total.inputTokens += entry.inputTokens;
		total.outputTokens += entry.outputTokens;
		total.cost = addUsd(total.cost, entry.cost);
		total.saved = addUsd(total.saved, entry.savedUsd);
	}
	return total;
}
