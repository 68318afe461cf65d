import { setImmediate } from 'node:timers/promises';

import { LlmBatchInputError, type BatchRequest } from '../../contract';
import { BatchSize } from '../../payload';
import { customIdOf, loadPrices, newBatchKey, queueOf, type BatchContext } from '../state';
import { Forecaster, type Range } from './forecaster';
import { InputReader, type JobInput } from './read-input';
import { ReuseMatcher } from './reuse-matcher';

const SAMPLE_SIZE = 3;
const ROWS_BETWEEN_PAUSES = 2000;

export interface Estimate {
	requestCount: number;
	/** The rows that would be paid for. */
	sendCount: number;
	reusedCount: number;
	skippedCount: number;
	/** The rows that cannot be sent, such as one whose file is missing. */
	unsendableCount: number;
	batchCount: number;
	inputTokens: number;
	outputTokens: Range<number>;
	/** Null where a price is unknown. */
	estimatedCostUsd: number | null;
	costRangeUsd: { low: number | null; high: number | null };
	firstRequests: (Omit<BatchRequest, 'attachments'> & { attachments?: string[] })[];
}

/** What a job would send and cost. It stores nothing and calls no vendor. */
export async function estimateJob(context: BatchContext, input: JobInput): Promise<Estimate> {
	const { adapter, store, signal } = context;
	const reader = await InputReader.open(context, input);
	const { options, keys, unsent } = reader;
	const forecaster = new Forecaster(options, await loadPrices(adapter, options));
	const sizes: { index: number; queue: string; bytes: number }[] = [];
	const firstRequests: Estimate['firstRequests'] = [];
	const batchKey = newBatchKey();
	let unsendableCount = 0;

	for await (const row of input.rows) {
		const index = keys.length;
		if (index % ROWS_BETWEEN_PAUSES === 0) await setImmediate(undefined, { signal });
		const request = reader.read(row);
		if (!request) continue;
		const { prompt, attachments } = request;
		const whole = { ...request.shared.fields, prompt, attachments };
		try {
			const bytes = Buffer.byteLength(reader.requests.encode(whole, customIdOf(batchKey, index)));
			sizes.push({ index, queue: queueOf(adapter, whole.model), bytes });
		} catch (error) {
			if (!(error instanceof LlmBatchInputError)) throw error;
			keys[index] = null;
			unsendableCount++;
			continue;
		}
		forecaster.add(index, request);
		if (firstRequests.length < SAMPLE_SIZE) {
			const names = attachments?.map((file) =>
				'url' in file ? file.url : (file.fileName ?? file.mimeType),
			);
			firstRequests.push({
				...request.shared.fields,
				prompt,
				...(names && { attachments: names }),
			});
		}
	}

	const matches = await new ReuseMatcher(context, options, input.origin).match(store, keys);
	const toSend = sizes.filter(({ index }) => !matches.isFree[index]);
	const { inputTokens, outputTokens, costUsd } = forecaster.total(matches);
	const skippedCount = unsent.filter(({ status }) => status === 'skipped').length;
	return {
		requestCount: keys.length,
		sendCount: toSend.length,
		reusedCount: sizes.length - toSend.length,
		skippedCount,
		unsendableCount: unsendableCount + unsent.length - skippedCount,
		batchCount: options.tier === 'standard' ? 0 : countBatches(context, toSend),
		inputTokens,
		outputTokens,
		estimatedCostUsd: costUsd.expected,
		costRangeUsd: { low: costUsd.low, high: costUsd.high },
		firstRequests,
	};
}

function countBatches({ adapter }: BatchContext, requests: { queue: string; bytes: number }[]) {
	let batchCount = 0;
	const filling = new Map<string, BatchSize>();
	for (const { queue, bytes } of requests) {
		if (filling.get(queue)?.grow(bytes)) continue;
		const next = new BatchSize(adapter);
		next.grow(bytes);
		filling.set(queue, next);
		batchCount++;
	}
	return batchCount;
}
