import { z } from 'zod/v4';

import {
	LlmBatchInputError,
	LlmBatchVendorError,
	MINUTE,
	SECOND,
	type AdapterFeatures,
	type AdapterOptions,
	type BatchAdapter,
	type BatchPayload,
	type BatchRequest,
	type BatchRequestInput,
	type BatchState,
	type ExtractedOutput,
	type ModelInfo,
	type OrphanCandidate,
	type OutputDirective,
	type OutputSpec,
	type RawResultItem,
	type SubmitOptions,
	type SubmitResult,
	type VendorFault,
} from '../contract';
import { retry, type RetryPolicy } from '../util/retry';
import { createBodyEncoder } from './codec/body-encoder';
import { megabytes } from './codec/check-request';
import type { RequestCodec } from './codec/request-codec';
import { extractOutput, toItem, type Answer, type Outcome } from './codec/result-item';
import { hasFault } from './http/classify-failure';
import { Transport, type Call, type Send } from './http/transport';
import { readResults, type ResultFile } from './read-results';
import type { Vendor } from './vendors';

const MAX_CUSTOM_ID_LENGTH = 64;
/** A reasoning model can think for minutes before its first byte. */
const ORDINARY_CALL_TIMEOUT = 10 * MINUTE;
const CLEANUP_TIMEOUT = 10 * SECOND;
const MAX_LIST_PAGES = 1000;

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

export interface Page<T> {
	entries: T[];
	/** Nullish on the last page. */
	next?: string | null;
}

export interface ListedBatch {
	id: string;
	createdAt?: number | null;
}

/** Everything that vendors do alike. A subclass supplies the calls and the wire formats. */
export abstract class BaseAdapter implements BatchAdapter {
	readonly name: string;
	readonly connTypes: readonly string[];
	readonly features: AdapterFeatures;
	readonly priceProvider: string | null;
	readonly maxRequests: number;
	readonly maxPayloadBytes: number;
	readonly maxAttachmentBytes: BatchAdapter['maxAttachmentBytes'];
	readonly allowsPerRequestModel: boolean = false;
	readonly defaultMaxTokens: number | null = null;
	readonly orphanLookup: BatchAdapter['orphanLookup'] = 'label';
	readonly framing: BatchAdapter['framing'] = { open: '', separator: '\n', close: '\n' };

	protected readonly transport: Transport;
	private readonly requestByteLimit: number;
	private readonly isProvider?: (name: string) => boolean;

	protected constructor(
		options: AdapterOptions & { isProvider?: (name: string) => boolean },
		private readonly vendor: Vendor,
		keyHeaders: (apiKey: string) => Record<string, string>,
	) {
		this.isProvider = options.isProvider;
		this.name = vendor.name;
		this.connTypes = vendor.connTypes;
		this.features = vendor.features;
		this.priceProvider = vendor.priceProvider;
		this.maxRequests = options.limits?.maxRequests || vendor.maxRequests;
		this.maxPayloadBytes = options.limits?.maxPayloadBytes || vendor.maxPayloadBytes;
		this.requestByteLimit = options.limits?.maxRequestBytes || vendor.maxRequestBytes;
		this.maxAttachmentBytes = vendor.maxAttachmentBytes;
		this.transport = new Transport(options, vendor, keyHeaders);
	}

	protected abstract codec(output: OutputSpec): RequestCodec;
	/** Wraps a body as one request of a batch. Both arguments of the result are JSON text. */
	protected abstract lineEncoder(output: OutputSpec): (customId: string, body: string) => string;
	protected abstract readLine(line: unknown): RawResultItem;
	protected abstract readBody(body: unknown): Outcome;

	/** Null where requests travel inside the create call. */
	protected abstract upload(payload: BatchPayload): Promise<string | null>;
	protected abstract createCall(
		payload: BatchPayload,
		label: BatchLabel,
		inputRef: string | null,
	): Pick<Call, 'send' | 'timeoutMs'> & { batchId: z.ZodType<string> };
	protected abstract fetchBatch(batchId: string): Promise<BatchSnapshot>;
	protected abstract cancelCall(batchId: string): Send;
	protected abstract deleteInputCall(inputRef: string): Send | null;
	protected abstract ordinaryCall(body: string, model: string, output: OutputSpec): Send;
	/** The batches that have this label or upload. Those before `notBefore` may be left out. */
	protected abstract findBatches(
		label: BatchLabel,
		notBefore: number,
		inputRef: string | null,
	): Promise<ListedBatch[]>;
	abstract listModels(output?: OutputSpec['kind']): Promise<ModelInfo[]>;

	/** For a vendor that must process an upload before a batch can use it. */
	protected awaitUpload?(inputRef: string): Promise<void>;

	get maxRequestBytes(): number {
		const { open, close } = this.framing;
		return Math.min(this.requestByteLimit, this.maxPayloadBytes - open.length - close.length);
	}

	resolveRequestModel(model: string): string {
		let name = model.trim();
		const colon = this.name === 'custom' ? -1 : name.indexOf(':');
		if (colon > 0) {
			const prefix = name.slice(0, colon).toLowerCase();
			if (prefix === this.name) name = name.slice(colon + 1).trim();
			else if (this.isProvider?.(prefix)) {
				throw new LlmBatchInputError(
					`The model '${name}' is for the provider '${prefix}', not '${this.name}'`,
					'Change the provider, or choose one of its own models.',
				);
			}
		}
		if (!name) throw new LlmBatchInputError('The model is empty', 'Choose a model.');
		return name;
	}

	checkCustomIdLength(idempotencyKey: string, requestCount: number): void {
		checkCustomId(`${idempotencyKey}-${Math.max(0, requestCount - 1)}`);
	}

	buildOutputDirective(output: OutputSpec): OutputDirective {
		if (output.kind === 'embedding') {
			if (!this.features.embeddings) {
				throw new LlmBatchInputError(
					`${this.transport.subject} does not make embeddings in batches`,
					'Use a provider that does, or choose another output type.',
				);
			}
			const { dimensions = 1 } = output;
			if (!Number.isSafeInteger(dimensions) || dimensions < 1) {
				throw new LlmBatchInputError(
					`An embedding cannot have ${dimensions} dimensions`,
					"Use a positive whole number, or leave it unset for the model's own size.",
				);
			}
		}
		return this.codec(output).directive(output);
	}

	requestEncoder(output: OutputSpec): (request: BatchRequestInput, customId: string) => string {
		const encodeBody = this.bodyEncoder(output);
		const encodeLine = this.lineEncoder(output);
		const limit = this.maxRequestBytes;
		return (request, customId) => {
			const line = encodeLine(JSON.stringify(customId), encodeBody(toRequest(request)));
			// No UTF-16 unit takes more than three bytes, so most lines need no measuring.
			if (line.length * 3 > limit && Buffer.byteLength(line) > limit) {
				throw new LlmBatchInputError(
					`The request is ${megabytes(Buffer.byteLength(line))}, and the limit for one request is ${megabytes(limit)}`,
					'Shorten the prompt or shrink its attachments.',
				);
			}
			return line;
		};
	}

	validateRequests({ requestCount, byteLength, longestCustomId }: BatchPayload): void {
		const split = 'Split the requests over several batches.';
		if (requestCount === 0) {
			throw new LlmBatchInputError('The batch has no requests', 'Add at least one request.');
		}
		if (requestCount > this.maxRequests) {
			throw new LlmBatchInputError(
				`The batch has ${requestCount} requests, and the limit is ${this.maxRequests}`,
				split,
			);
		}
		if (byteLength > this.maxPayloadBytes) {
			throw new LlmBatchInputError(
				`The batch is ${megabytes(byteLength)}, and the limit is ${megabytes(this.maxPayloadBytes)}`,
				split,
			);
		}
		checkCustomId(longestCustomId);
	}

	async submit(payload: BatchPayload, options: SubmitOptions): Promise<SubmitResult> {
		this.validateRequests(payload);
		const inputRef = await this.upload(payload);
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
		return {
			...state,
			errorMessage: state.errorMessage && this.transport.scrub(state.errorMessage),
		};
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
		return readResults(this.transport, results, (line) => this.scrubbed(this.readLine(line)));
	}

	extractOutput(item: RawResultItem, output?: OutputSpec): ExtractedOutput {
		return extractOutput(item, output);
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
		const request = toRequest(input);
		const send = this.ordinaryCall(this.bodyEncoder(output)(request), request.model ?? '', output);
		const body = await this.transport.once(
			{ kind: 'ordinary', action: 'answer a request', send, timeoutMs: ORDINARY_CALL_TIMEOUT },
			z.looseObject({}),
		);
		return this.scrubbed(toItem(null, this.readBody(body)));
	}

	async deleteInput(providerInputRef: string): Promise<void> {
		const send = this.deleteInputCall(providerInputRef);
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

	/** Reads a list to its end, or throws: a partial list must never pass for a whole one. */
	protected async listAll<T>(readPage: (cursor?: string) => Promise<Page<T>>): Promise<T[]> {
		const all: T[] = [];
		const cursors = new Set<string>();
		for (let cursor: string | undefined; ;) {
			const { entries, next } = await readPage(cursor);
			for (const entry of entries) all.push(entry);
			if (next === null || next === undefined) return all;
			if (!next || cursors.has(next) || cursors.size >= MAX_LIST_PAGES) {
				const message = `${this.transport.subject} gave a list that cannot be read to its end`;
				throw this.transport.error(message, 'interrupted');
			}
			cursors.add((cursor = next));
		}
	}

	private bodyEncoder(output: OutputSpec) {
		const directive = this.buildOutputDirective(output);
		return createBodyEncoder(this.codec(output), this.vendor, output, directive);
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
			const { message, status } = error;
			// The one fault that says "nothing was made, try again later" and not "send less".
			throw this.transport.error(message, 'rate_limit', { status });
		}
	}

	/** The fault that led here matters more than a file left behind. */
	private async discardUpload(inputRef: string): Promise<void> {
		const send = this.deleteInputCall(inputRef);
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
		const answer = item.raw as Answer | null;
		if (item.error) item.error.message = this.transport.scrub(item.error.message);
		if (answer?.detail) answer.detail = this.transport.scrub(answer.detail);
		return item;
	}
}

const toRequest = (input: BatchRequestInput): BatchRequest =>
	typeof input === 'string' ? { prompt: input } : input;

function ignoreGone(error: unknown): undefined {
	if (!hasFault(error, 'not_found')) throw error;
}

function checkCustomId(customId: string): void {
	if (customId.length > MAX_CUSTOM_ID_LENGTH) {
		throw new LlmBatchInputError(
			`A request id has ${customId.length} characters, and the limit is ${MAX_CUSTOM_ID_LENGTH}`,
			'Use a shorter idempotency key.',
		);
	}
}
