import { readAnswers } from '../../store/answers';
import type { Store } from '../../store/store';
import type { RowAnswer } from '../state/outcome';
import { unpackAnswer, type StoredAnswer } from '../state/stored-answer';

/** Enough for one chunk of each sorted run of a job with several gigabytes of answers. */
const CACHE_CHARACTERS = 48_000_000;

/** Ordinary calls leave a chunk for each answer, so several chunks are read in one query. */
export const CHUNKS_PER_READ = 16;

export interface AnswerChunk {
	/** The job that paid. */
	job: number;
	batchId: string | null;
	answers: Map<number, StoredAnswer>;
	characters: number;
}

/** Reads stored answers in any order, within a fixed amount of memory. */
export class AnswerReader {
	private readonly chunks = new Map<number, AnswerChunk>();
	private characters = 0;

	constructor(private readonly store: Store) {}

	cached(id: number): AnswerChunk | undefined {
		return this.chunks.get(id);
	}

	/** An answer is read once, so a chunk goes as soon as it is used up. */
	take(id: number, requestId: number): RowAnswer | undefined {
		const answers = this.chunks.get(id)?.answers;
		const answer = answers?.get(requestId);
		answers?.delete(requestId);
		if (answers?.size === 0) this.evict(id);
		return answer && unpackAnswer(answer);
	}

	/** Gives the number of characters read. */
	async load(ids: number[]): Promise<number> {
		for (const oldest of this.chunks.keys()) {
			if (this.characters <= CACHE_CHARACTERS) break;
			this.evict(oldest);
		}
		const before = this.characters;
		for (const { id, job, vendor_id: batchId, body } of await readAnswers(this.store, ids)) {
			const answers = new Map<number, StoredAnswer>();
			for (const answer of JSON.parse(body) as StoredAnswer[]) answers.set(answer[0], answer);
			this.chunks.set(id, { job, batchId, answers, characters: body.length });
			this.characters += body.length;
		}
		return this.characters - before;
	}

	private evict(id: number): void {
		this.characters -= this.chunks.get(id)?.characters ?? 0;
		this.chunks.delete(id);
	}
}
