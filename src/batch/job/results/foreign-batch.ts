// A batch known only by the vendor's id: one made elsewhere, or whose job is lost.
import { IN_PROGRESS_STATUSES, TERMINAL_STATUS_MAP } from '../../contract';
import type { BatchState, ExtractedOutput, JsonValue } from '../../contract';
import { compileOutput, type CheckedOutput } from '../../output';
import { loadPriceList } from '../../pricing';
import { retryAuthFaults } from '../../util';
import { downloadResults } from '../lifecycle';
import { emptyCounts, failed, terminalReason, toOutcome } from '../state';
import type { BatchContext, JobSummary, OutcomeRules } from '../state';
import { toResultRow, type ResultRow, type RowSelection } from './result-row';

const ROWS_PER_SLICE = 1000;

const UNREPORTED = "The vendor's results have no readable line for one request of this batch";

/** The vendor's counts cannot tell an unusable answer from a good one, or one failure from another. */
export function summarizeForeignBatch(
	{ adapter }: BatchContext,
	batchId: string,
	{ status, counts: vendorCounts, errorMessage }: BatchState,
): JobSummary {
	const { total = 0, succeeded = 0, failed = 0 } = vendorCounts ?? {};
	const counts = { ...emptyCounts(), success: succeeded };
	const ending = status === 'in_progress' ? null : TERMINAL_STATUS_MAP[status];
	if (ending === null)
		Object.assign(counts, { error: failed, pending: total - succeeded - failed });
	else
		counts[ending === 'expired' || ending === 'cancelled' ? ending : 'error'] = total - succeeded;
	return {
		jobId: batchId,
		status: IN_PROGRESS_STATUSES.has(status) ? 'in_progress' : 'ended',
		terminalReason: ending === 'success' ? terminalReason(counts) : ending,
		provider: adapter.name,
		model: null,
		requestCount: total,
		reusedCount: 0,
		counts,
		finishedCount: total - counts.pending,
		batchIds: [batchId],
		usage: null,
		costUsd: null,
		savedUsd: null,
		submittedAt: null,
		completedAt: null,
		droppedLines: { repeated: 0, foreign: 0 },
		notice: errorMessage,
	};
}

/**
 * Every result of an ended batch, ordered by the number that ends its id, then a `missing` row for
 * each request that the results lack.
 */
export async function* readForeignBatch(
	context: BatchContext,
	batchId: string,
	{ offset = 0, limit = Infinity, statuses }: RowSelection = {},
): AsyncGenerator<ResultRow[]> {
	const { rows, unreported } = await retryAuthFaults(context.clock, () =>
		download(context, batchId),
	);
	rows.sort(
		({ metadata: a }, { metadata: b }) =>
			(a.index ?? -1) - (b.index ?? -1) || (a.customId! < b.customId! ? -1 : 1),
	);
	const { status, answer } = failed('missing', UNREPORTED, 'billed');
	const source = { index: null, status, reused: false, attempts: 1, batchId };
	const selected = rows
		.concat(Array.from({ length: unreported }, () => toResultRow(source, answer)))
		.filter(({ metadata }) => !statuses?.length || statuses.includes(metadata.status))
		.slice(offset, offset + limit);
	for (let first = 0; first < selected.length; first += ROWS_PER_SLICE) {
		yield selected.slice(first, first + ROWS_PER_SLICE);
	}
}

/** The first of a repeated id wins. */
async function download({ adapter }: BatchContext, batchId: string) {
	const text = await compileOutput({ kind: 'text' });
	const rules: OutcomeRules = {
		adapter,
		// There is no schema to check against, so JSON is only parsed.
		output: { check: (extracted) => parseUnchecked(extracted) ?? text.check(extracted) },
		prices: await loadPriceList(adapter.priceProvider),
		mode: 'batch',
	};
	const { counts } = await adapter.getBatch(batchId);
	const rows: ResultRow[] = [];
	const { lacking } = await downloadResults(adapter, batchId, {
		total: counts?.total,
		keyOf: ({ customId }) => customId,
		onResult(item) {
			const { status, answer } = toOutcome(item, rules);
			const source = { index: item.index, status, reused: false, attempts: 1, batchId };
			rows.push(toResultRow(source, answer));
		},
	});
	return { rows, unreported: lacking };
}

function parseUnchecked(extracted: ExtractedOutput): CheckedOutput | undefined {
	if (extracted.kind === 'json_value') return { ok: true, value: extracted.value };
	if (extracted.kind !== 'json_text') return undefined;
	try {
		return { ok: true, value: JSON.parse(extracted.text) as JsonValue };
	} catch {
		return {
			ok: false,
			message: 'The answer is not JSON',
			rawOutput: extracted.text,
			cutOff: false,
		};
	}
}
