import { z } from 'zod/v4';

import {
	LlmBatchVendorError,
	MINUTE,
	SECOND,
	type BatchAdapter,
	type BatchPayload,
	type BatchRequestInput,
	type BatchState,
	type JsonObject,
	type ModelInfo,
	type OrphanCandidate,
	type OutputSpec,
	type RawResultItem,
	type SubmitOptions,
	type SubmitResult,
	type VendorFault,
} from '../../contract';
import { isObject } from '../../output/json';
import { retry, type RetryPolicy } from '../../util/retry';
import { extractOutput } from '../codec/extract-output';
import type { RequestSettings } from '../codec/request-codec';
import { setCustomId, unreadable, type ReplyContent } from '../codec/result-item';
import type { AdapterSetup } from '../config/vendor';
import { hasFault } from '../http/classify-failure';
import { jsonBody, type RequestBody } from '../http/request-body';
import { Transport, type Call, type Send } from '../http/transport';
import { EncodingAdapter } from './encoding-adapter';
import { readResults, type ResultFile } from './read-results';

/** A reasoning model can think for minutes before its first byte. */
const ORDINARY_CALL_TIMEOUT = 10 * MINUTE;
const CLEANUP_TIMEOUT = 10 * SECOND;

/** A create refused for an upload that is not visible yet made nothing, so it can be repeated. */
const FRESH_UPLOAD_POLICY: RetryPolicy = {
	delays: [SECOND, 2 * SECOND, 4 * SECOND, 8 * SECOND],
	shouldRetry: (error) => hasFault(error, 'not_found'),
};

export type BatchLabel = Pick<SubmitOptions, 'idempotencyKey' | 'inputFingerprint'>;

export interface BatchSnapshot {
	state: BatchState;
	cancelling: boolean;
	/** Null once the vendor has said that they are gone. */
	results: { files: ResultFile[]; inline?: unknown[] } | null;
	/** The calls that remove the results. */
	removals: Send[];
}

interface ListedBatch {
	id: string;
	createdAt?: number | null;
}

/** Makes a batch's calls in the order that the contract needs. A subclass describes each call. */
export abstract class BaseAdapter extends EncodingAdapter implements BatchAdapter {
	readonly orphanLookup: BatchAdapter['orphanLookup'] = 'label';
	readonly extractOutput = extractOutput;

	protected readonly transport: Transport;
	/** The field of a result line that holds the request's id. */
	protected readonly idField: string = 'custom_id';

	constructor(setup: AdapterSetup) {
		super(setup);
		this.transport = new Transport(setup);
	}

	protected abstract readLine(line: JsonObject): RawResultItem;
	protected abstract readBody(body: unknown): RawResultItem;
	protected abstract createCall(
		payload: BatchPayload,
		label: BatchLabel,
		inputRef: string | null,
	): Pick<Call, 'send' | 'timeoutMs'> & { batchId: z.ZodType<string> };
	protected abstract fetchBatch(batchId: string): Promise<BatchSnapshot>;
	protected abstract cancelCall(batchId: string): Send;
	protected abstract ordinaryCall(path: string, body: RequestBody, model: string): Send;
	/** The batches that have this label or upload. Those before `notBefore` may be left out. */
	protected abstract findBatches(
		label: BatchLabel,
		notBefore: number,
		inputRef: string | null,
	): Promise<ListedBatch[]>;
	abstract listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]>;

	/** Left out where requests travel inside the create call. */
	protected upload?(payload: BatchPayload): Promise<string>;
	protected deleteInputCall?(inputRef: string): Send;
	/** For a vendor that must process an upload before a batch can use it. */
	protected awaitUpload?(inputRef: string): Promise<void>;

	async submit(payload: BatchPayload, options: SubmitOptions): Promise<SubmitResult> {
		this.validateRequests(payload);
		const inputRef = (await this.upload?.(payload)) ?? null;
		let creating = false;
		try {
			if (inputRef !== null) await this.awaitUpload?.(inputRef);
			const signal = (await options.beforeCreate?.(inputRef)) ?? undefined;
			creating = true;
			const batchId = await this.create(payload, options, inputRef, signal);
			return { batchId, providerInputRef: inputRef };
		} catch (error) {
			const mayExist = creating && error instanceof LlmBatchVendorError && error.outcomeUnknown;
			if (inputRef !== null && !mayExist) await this.discardUpload(inputRef);
			throw error;
		}
	}

	async getBatch(batchId: string): Promise<BatchState> {
		const { state } = await this.fetchBatch(batchId);
		state.errorMessage &&= this.transport.scrub(state.errorMessage);
		return state;
	}

	async cancelBatch(batchId: string): Promise<void> {
		try {
			await this.transport.read('cancel the batch', z.unknown(), this.cancelCall(batchId));
		} catch (error) {
			if (!hasFault(error, 'invalid')) throw error;
			const { state, cancelling } = await this.fetchBatch(batchId);
			if (state.status === 'in_progress' && !cancelling) throw error;
		}
	}

	async iterResults(batchId: string): Promise<AsyncIterable<RawResultItem>> {
		const { state, results } = await this.fetchBatch(batchId);
		if (state.status === 'in_progress') throw this.notEnded(batchId, 'not_found');
		if (!results) {
			throw this.transport.error(`The results of batch ${batchId} are no longer kept`, 'not_found');
		}
		return readResults(this.transport, results, (line) => {
			if (!isObject(line)) return unreadable();
			const item = this.readLine(line);
			setCustomId(item, line[this.idField]);
			return this.scrubbed(item);
		});
	}

	async findOrphanedBatch(
		idempotencyKey: string,
		inputFingerprint: string,
		notBefore: number,
		providerInputRef: string | null = null,
	): Promise<string | null> {
		// Most vendors count whole seconds.
		const since = notBefore - (notBefore % SECOND);
		const label = { idempotencyKey, inputFingerprint };
		const matches = (await this.findBatches(label, since, providerInputRef))
			.map(({ id, createdAt }) => ({ id, createdAt: createdAt ?? since }))
			.filter(({ createdAt }) => createdAt >= since);
		return matches.sort((a, b) => b.createdAt - a.createdAt)[0]?.id ?? null;
	}

	// eslint-disable-next-line @typescript-eslint/no-unused-vars -- read by vendors without labels
	listOrphanCandidates(requestCount: number, notBefore: number): Promise<OrphanCandidate[]> {
		return Promise.resolve([]);
	}

	async callOnce(input: BatchRequestInput, output: OutputSpec): Promise<RawResultItem> {
		const body = jsonBody(this.bodyEncoder(output)(input));
		// The encoder has refused a request without a model.
		const send = this.ordinaryCall(this.codec(output).path, body, (input as RequestSettings).model);
		const reply = await this.transport.once(
			{ kind: 'ordinary', action: 'answer a request', send, timeoutMs: ORDINARY_CALL_TIMEOUT },
			z.looseObject({}),
		);
		return this.scrubbed(this.readBody(reply));
	}

	async deleteInput(providerInputRef: string): Promise<void> {
		const send = this.deleteInputCall?.(providerInputRef);
		if (send) await this.transport.read('delete the upload', z.unknown(), send).catch(ignoreGone);
	}

	async deleteResults(batchId: string): Promise<void> {
		const batch = await this.fetchBatch(batchId).catch(ignoreGone);
		if (batch?.state.status === 'in_progress') throw this.notEnded(batchId, 'invalid');
		for (const send of batch?.removals ?? []) {
			await this.transport.read('delete the results', z.unknown(), send).catch(ignoreGone);
		}
	}

	close(): Promise<void> {
		this.transport.close();
		return Promise.resolve();
	}

	private async create(
		payload: BatchPayload,
		label: BatchLabel,
		inputRef: string | null,
		signal?: AbortSignal,
	): Promise<string> {
		const attempt = () => {
			const { batchId, ...call } = this.createCall(payload, label, inputRef);
			return this.transport.once(
				{ ...call, kind: 'create', action: 'create the batch', signal },
				batchId,
			);
		};
		if (inputRef === null) return await attempt();
		try {
			return await retry(attempt, FRESH_UPLOAD_POLICY, this.transport.clock, signal);
		} catch (error) {
			if (!hasFault(error, 'not_found')) throw error;
			// `rate_limit` tells the caller that nothing was made, and to send the same batch later.
			throw this.transport.error(error.message, 'rate_limit', { status: error.status });
		}
	}

	/** The fault that led here matters more than a file left behind. */
	private async discardUpload(inputRef: string): Promise<void> {
		const send = this.deleteInputCall?.(inputRef);
		if (!send) return;
		const call = { action: 'delete the upload', send, timeoutMs: CLEANUP_TIMEOUT, cleanup: true };
		await this.transport.once({ kind: 'read', ...call }, z.unknown()).catch(() => {});
	}

	private notEnded(batchId: string, fault: VendorFault) {
		return this.transport.error(`Batch ${batchId} has not ended`, fault, {
			remedy: 'Wait for it to end, or cancel it.',
		});
	}

	private scrubbed(item: RawResultItem): RawResultItem {
		const content = item.raw as ReplyContent | null;
		if (item.error) item.error.message = this.transport.scrub(item.error.message);
		if (content?.detail) content.detail = this.transport.scrub(content.detail);
		return item;
	}
}

function ignoreGone(error: unknown): undefined {
	if (!hasFault(error, 'not_found')) throw error;
}
