import {
	LlmBatchInputError,
	type AdapterFeatures,
	type BatchAdapter,
	type BatchPayload,
	type OutputDirective,
	type OutputSpec,
	type RequestEncoder,
} from '../../contract';
import { checkDimensions } from '../../output/compile-output';
import { ownValue } from '../../output/json';
import { createBodyEncoder } from '../codec/create-body-encoder';
import type { EmbeddingCodec, RequestCodec, TextCodec } from '../codec/request-codec';
import { megabytes, type AdapterSetup } from '../config/vendor';

const MAX_CUSTOM_ID_LENGTH = 64;

/** A request's id is its batch's key, a hyphen and its position. */
const lastIdSuffix = (requestCount: number) => `-${Math.max(0, requestCount - 1)}`;

/** The part of the contract that needs no network: a vendor's facts, and the encoding of requests. */
export abstract class EncodingAdapter {
	readonly name: string;
	readonly connTypes: readonly string[];
	readonly features: AdapterFeatures;
	readonly priceProvider: string | null;
	readonly maxRequests: number;
	readonly maxPayloadBytes: number;
	readonly maxAttachmentBytes: BatchAdapter['maxAttachmentBytes'];
	readonly allowsPerRequestModel: boolean = false;
	readonly defaultMaxTokens: number | null = null;
	readonly framing: BatchAdapter['framing'] = { open: '', separator: '\n', close: '\n' };

	protected abstract readonly textCodec: TextCodec;
	protected readonly embeddingCodec?: EmbeddingCodec;

	constructor(private readonly setup: AdapterSetup) {
		const { vendor, limits } = setup;
		this.name = vendor.name;
		this.connTypes = vendor.connTypes;
		this.features = vendor.features;
		this.priceProvider = vendor.priceProvider;
		this.maxRequests = limits?.maxRequests || vendor.maxRequests;
		this.maxPayloadBytes = limits?.maxPayloadBytes || vendor.maxPayloadBytes;
		this.maxAttachmentBytes = vendor.maxAttachmentBytes;
	}

	/** Wraps a body as one request of a batch. Both arguments of the result are JSON text. */
	protected abstract lineEncoder(codec: RequestCodec): (customId: string, body: string) => string;

	get maxRequestBytes(): number {
		const { open, close } = this.framing;
		const limit = this.setup.limits?.maxRequestBytes || this.setup.vendor.maxRequestBytes;
		return Math.min(limit, this.maxPayloadBytes - open.length - close.length);
	}

	resolveRequestModel(model: string): string {
		let name = model.trim();
		const colon = this.setup.vendor.literalModelNames ? -1 : name.indexOf(':');
		if (colon > 0) {
			const prefix = name.slice(0, colon).toLowerCase();
			if (prefix === this.name) name = name.slice(colon + 1).trim();
			else if (this.setup.isProvider(prefix)) {
				throw new LlmBatchInputError(
					`The model '${name}' is for the provider '${prefix}', not '${this.name}'`,
					'Change the provider, or choose one of its own models.',
				);
			}
		}
		if (!name) throw new LlmBatchInputError('The model is empty', 'Choose a model.');
		return name;
	}

	embeddingDimensions(model: string): number | null {
		return ownValue(this.setup.vendor.embeddingDimensions, model) ?? null;
	}

	checkCustomIdLength(idempotencyKey: string, requestCount: number): void {
		const { length } = idempotencyKey + lastIdSuffix(requestCount);
		if (length <= MAX_CUSTOM_ID_LENGTH) return;
		throw new LlmBatchInputError(
			`A request id has ${length} characters, and the limit is ${MAX_CUSTOM_ID_LENGTH}`,
			'Use a shorter idempotency key.',
		);
	}

	buildOutputDirective(output: OutputSpec): OutputDirective {
		if (output.kind === 'text') return {};
		if (output.kind === 'json') return this.textCodec.schemaFields(output.schema);
		if (!this.features.embeddings || !this.embeddingCodec) {
			const { displayName, subject = displayName } = this.setup.vendor;
			throw new LlmBatchInputError(
				`${subject} does not make embeddings in batches`,
				'Use a provider that does, or choose another output type.',
			);
		}
		checkDimensions(output.dimensions);
		return output.dimensions ? { [this.embeddingCodec.dimensionsField]: output.dimensions } : {};
	}

	requestEncoder(output: OutputSpec, directive?: OutputDirective): RequestEncoder {
		const encodeBody = this.bodyEncoder(output, directive);
		const encodeLine = this.lineEncoder(this.codec(output));
		const limit = this.maxRequestBytes;
		return (request, customId) => {
			const line = encodeLine(JSON.stringify(customId), encodeBody(request));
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
		const key = longestCustomId.slice(0, -lastIdSuffix(requestCount).length);
		this.checkCustomIdLength(key, requestCount);
	}

	protected codec(output: OutputSpec): RequestCodec {
		return (output.kind === 'embedding' && this.embeddingCodec) || this.textCodec;
	}

	protected bodyEncoder(output: OutputSpec, directive = this.buildOutputDirective(output)) {
		return createBodyEncoder(this.codec(output), this.setup.vendor, output, directive);
	}
}
