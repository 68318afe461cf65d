// An adapter for an invented batch API, written against the package's public exports alone.
const { LlmBatchInputError, LlmBatchVendorError } = require('../../src/batch');

const STATUSES = { done: 'completed', broken: 'failed', halted: 'cancelled' };
const FAULTS = { 400: 'invalid', 401: 'auth', 402: 'billing', 404: 'not_found', 429: 'rate_limit' };
const FEATURES = {
	embeddings: false,
	imageTypes: [],
	pdfs: false,
	imageUrls: false,
	pdfUrls: false,
	cancelKeepsResults: true,
};

const vendorError = (message, fault, status) =>
	new LlmBatchVendorError(message, { fault, status, remedy: "See Acme's console." });

function refuseUnless(condition, message) {
	if (!condition) throw new LlmBatchInputError(message, 'Change the request, or the provider.');
}

function toTask(request) {
	const { prompt, model, systemPrompt, maxTokens, temperature, params, ...rest } =
		typeof request === 'string' ? { prompt: request } : request;
	const isPlain = !rest.attachments?.length && !rest.turns?.length && !rest.reasoningEffort;
	refuseUnless(isPlain, 'Acme takes no attachments, earlier turns or reasoning effort');
	return {
		...params,
		engine: model,
		ask: prompt,
		brief: systemPrompt,
		cap: maxTokens,
		temperature,
	};
}

function toItem(reply) {
	const index = /\d+$/.exec(reply.ref)?.[0];
	return {
		customId: reply.ref ?? null,
		index: index === undefined ? null : Number(index),
		providerStatus: reply.problem ? 'errored' : 'success',
		model: null,
		usage: reply.tokens ? { inputTokens: reply.tokens[0], outputTokens: reply.tokens[1] } : null,
		finishReason: reply.problem ? null : 'stop',
		error: reply.problem ? { message: reply.problem, retryable: reply.problem === 'busy' } : null,
		raw: reply,
	};
}

/** @implements {import('../../src/batch').BatchAdapter} */
class AcmeAdapter {
	name = 'acme';
	connTypes = ['acmeApi'];
	maxRequests = 2;
	maxPayloadBytes = 1e6;
	maxRequestBytes = 1e5;
	maxAttachmentBytes = { image: 0, pdf: 0 };
	allowsPerRequestModel = true;
	features = FEATURES;
	defaultMaxTokens = null;
	orphanLookup = 'label';
	priceProvider = null;
	framing = { open: '[', separator: ',', close: ']' };
	#options;

	constructor(options) {
		this.#options = options;
	}

	async #call(method, path, body, signal) {
		const { apiKey, baseUrl, fetch = globalThis.fetch } = this.#options;
		const headers = { 'acme-key': apiKey, 'content-type': 'application/json' };
		// Any call that breaks may have been acted on, which is the safe reading.
		const interrupted = () => Promise.reject(vendorError('Acme did not reply', 'interrupted'));
		const init = { method, headers, body, signal, redirect: 'error' };
		const response = await fetch(baseUrl + path, init).catch(interrupted);
		const { ok, status } = response;
		if (!ok) throw vendorError(`Acme replied ${status}`, FAULTS[status] ?? 'server', status);
		return response.json().catch(interrupted);
	}

	#callRun(method, batchId, suffix = '') {
		refuseUnless(/^run-\d+$/.test(batchId), 'That is not the ID of an Acme run');
		return this.#call(method, `/runs/${batchId}${suffix}`);
	}

	resolveRequestModel(model) {
		const bare = model.replace(/^acme:/, '');
		refuseUnless(!bare.includes(':'), `'${model}' is another provider's model`);
		return bare;
	}

	checkCustomIdLength(key, requestCount) {
		refuseUnless(`${key}-${requestCount - 1}`.length <= 64, 'The request ids are too long');
	}

	buildOutputDirective(output) {
		refuseUnless(output.kind === 'text', 'Acme answers only in text');
		return {};
	}

	requestEncoder(output, directive = this.buildOutputDirective(output)) {
		return (request, ref) => {
			const encoded = JSON.stringify({ ...toTask(request), ...directive, ref });
			refuseUnless(Buffer.byteLength(encoded) <= this.maxRequestBytes, 'The request is too large');
			return encoded;
		};
	}

	validateRequests({ requestCount, byteLength }) {
		const fits = requestCount <= this.maxRequests && byteLength <= this.maxPayloadBytes;
		refuseUnless(fits, 'The batch is too large');
	}

	async submit(payload, { idempotencyKey, inputFingerprint, beforeCreate }) {
		const body = Buffer.concat(await Array.fromAsync(payload.bytes()));
		const signal = await beforeCreate?.(null);
		const path = `/runs?tag=${idempotencyKey}.${inputFingerprint}`;
		const { run } = await this.#call('POST', path, body, signal);
		return { batchId: run, providerInputRef: null };
	}

	async getBatch(batchId) {
		const { phase } = await this.#callRun('GET', batchId);
		return { status: STATUSES[phase] ?? 'in_progress', counts: null, errorMessage: null };
	}

	async cancelBatch(batchId) {
		await this.#callRun('POST', batchId, '/halt');
	}

	async iterResults(batchId) {
		return ReadableStream.from((await this.#callRun('GET', batchId, '/replies')).map(toItem));
	}

	extractOutput({ raw }) {
		return raw.say
			? { kind: 'text', text: raw.say }
			: { kind: 'absent', reason: 'empty', text: null };
	}

	async findOrphanedBatch(idempotencyKey, inputFingerprint) {
		const runs = await this.#call('GET', `/runs?tag=${idempotencyKey}.${inputFingerprint}`);
		return runs.at(-1) ?? null;
	}

	async callOnce(request, output) {
		return toItem(await this.#call('POST', '/ask', this.requestEncoder(output)(request)));
	}

	async listModels() {
		return (await this.#call('GET', '/engines')).map((id) => ({ id, displayName: id }));
	}

	async deleteResults(batchId) {
		await this.#callRun('DELETE', batchId).catch((error) => {
			if (error.fault !== 'not_found') throw error;
		});
	}

	// Acme has labels, takes no uploads and keeps no connection, so these have nothing to do.
	listOrphanCandidates = async () => [];
	async deleteInput() {}
	async close() {}
}

/** @type {import('../../src/batch').AdapterRegistration} */
const acme = {
	name: 'acme',
	displayName: 'Acme',
	connTypes: ['acmeApi'],
	features: FEATURES,
	readCredential: ({ apiKey, url }) => ({ apiKey, baseUrl: url }),
	create: async (options) => new AcmeAdapter(options),
};

module.exports = { acme };
