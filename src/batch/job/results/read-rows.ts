import { LlmBatchStoreError } from '../../contract';
import { readChunk } from '../../store/chunks';
import { readRowPage, ROWS_PER_QUERY } from '../../store/links';
import { ROW_STATUSES, type RowStatus } from '../../store/tables';
import { readAhead } from '../../util/read-ahead';
import type { BatchContext } from '../state/context';
import { openJob, statusRulesOf, type Job } from '../state/job';
import { noAnswer } from '../state/outcome';
import { AnswerReader, CHUNKS_PER_READ } from './answer-reader';
import { toResultRow, type ResultRow } from './result-row';

/** Rows are handed on once this much has been read, however few they are. */
const PAGE_CHARACTERS = 4_000_000;

const TRIED_AGAIN = 'This row failed, and another job has tried it again since this one ended';

export interface RowSelection {
	/** Counted among the rows that match `statuses`. */
	offset?: number;
	limit?: number;
	statuses?: readonly RowStatus[];
	/** Off spares reading the submitted rows, for a caller that still has them. */
	withData?: boolean;
}

type Link = Awaited<ReturnType<typeof readRowPage>>[number];

/** The rows that have an outcome, in input order, a page at a time. */
export async function* readRows(
	context: BatchContext,
	jobId: string,
	{ offset = 0, limit = Infinity, statuses, withData = true }: RowSelection = {},
): AsyncGenerator<ResultRow[]> {
	const { store, signal } = context;
	const job = await openJob(context, jobId);
	const answers = new AnswerReader(store);
	const filter = statuses?.length ? statuses : ROW_STATUSES;
	let inputs = { position: 0, rows: [] as unknown[], characters: 0 };

	const { rowCount } = job.settings;
	const readLinks = (fromRow: number, toRow: number, skip: number, most: number) =>
		readRowPage(store, statusRulesOf(job), {
			fromRow,
			toRow,
			offset: skip,
			limit: most,
			statuses: filter,
		});
	const readPage = (from: number) => readLinks(from, from + ROWS_PER_QUERY, 0, limit);

	const start = offset > 0 ? (await readLinks(0, rowCount, offset, 1))[0]?.index : 0;
	if (start === undefined) return;
	let nextLinks = () => readPage(start);
	for (let fromRow = start; fromRow < rowCount && limit > 0; fromRow += ROWS_PER_QUERY) {
		const links = await nextLinks();
		limit -= links.length;
		let rows: ResultRow[] = [];
		let characters = 0;
		for (const [place, link] of links.entries()) {
			if (characters >= PAGE_CHARACTERS) {
				signal?.throwIfAborted();
				yield rows;
				rows = [];
				characters = 0;
			}
			if (link.answer !== null && !answers.cached(link.answer)) {
				characters += await answers.load(nextChunks(links, place, answers));
			}
			const row = readRow(job, link, answers);
			if (withData) {
				if (link.index >= inputs.position + inputs.rows.length) {
					inputs = await readDataChunk(context, job, link.index);
					characters += inputs.characters;
				}
				row.data = inputs.rows[link.index - inputs.position];
			}
			rows.push(row);
		}
		const nextRow = fromRow + ROWS_PER_QUERY;
		if (nextRow < rowCount && limit > 0) nextLinks = await readAhead(readPage(nextRow));
		if (rows.length > 0) yield rows;
	}
}

/** The `data` of every submitted row, with an outcome or not, in input order, a page at a time. */
export async function* readSubmittedData(context: BatchContext, jobId: string) {
	const job = await openJob(context, jobId);
	for (let index = 0; index < job.settings.rowCount;) {
		const { rows } = await readDataChunk(context, job, index);
		index += rows.length;
		yield rows;
	}
}

async function readDataChunk({ store }: BatchContext, job: Job, index: number) {
	const { position, body } = (await readChunk(store, job.seq, 'rows', index)) ?? throwPurged(job);
	return { position, rows: JSON.parse(body) as unknown[], characters: body.length };
}

function nextChunks(links: Link[], from: number, answers: AnswerReader): number[] {
	const ids = new Set<number>();
	for (const { answer } of links.slice(from, from + CHUNKS_PER_READ)) {
		if (answer !== null && !answers.cached(answer)) ids.add(answer);
	}
	return [...ids];
}

function readRow(job: Job, link: Link, answers: AnswerReader): ResultRow {
	const { index, status, requestId, answer: chunkId } = link;
	const attempts = link.attempts ?? 0;
	if (chunkId === null || requestId === null) {
		const isUnsent = job.stop && status === statusRulesOf(job).stopStatus;
		const error = link.reason ?? (isUnsent ? job.stop!.message : TRIED_AGAIN);
		return toResultRow(
			{ index, status, attempts, reused: false, batchId: null },
			noAnswer(error, 0),
		);
	}
	const { job: payer, batchId } = answers.cached(chunkId) ?? throwPurged(job);
	const answer = answers.take(chunkId, requestId) ?? throwPurged(job);
	return toResultRow({ index, status, attempts, reused: payer !== job.seq, batchId }, answer);
}

function throwPurged({ id }: Job): never {
	throw new LlmBatchStoreError(
		`Part of job ${id} was deleted from the store while it was being read`,
		'Read it again. If its retention has just ended, submit the rows again.',
	);
}
