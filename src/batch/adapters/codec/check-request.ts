import {
	LlmBatchInputError,
	type Attachment,
	type BatchRequest,
	type OutputSpec,
} from '../../contract';
import { isObject } from '../../output/json';
import { megabytes, type Vendor } from '../config/vendor';
import type { RequestCodec, RequestSettings } from './request-codec';

// A vendor reports these faults only when the batch ends, hours later.

export function checkSettings(request: RequestSettings, codec: RequestCodec, vendor: Vendor): void {
	const { model, maxTokens, temperature, reasoningEffort, params } = request;
	const { minTokens = 1, maxTemperature = Infinity, efforts } = codec;
	if (!model) throw new LlmBatchInputError('The request has no model', 'Choose a model.');
	if (maxTokens !== undefined && !(Number.isSafeInteger(maxTokens) && maxTokens >= minTokens)) {
		throw new LlmBatchInputError(
			`${vendor.displayName} cannot take ${maxTokens} as max tokens`,
			`Use a whole number of at least ${minTokens}, or leave it unset.`,
		);
	}
	if (temperature !== undefined && !(temperature >= 0 && temperature <= maxTemperature)) {
		throw new LlmBatchInputError(
			`${vendor.displayName} cannot take a temperature of ${temperature}`,
			`Use a number from 0 to ${maxTemperature}, or leave it unset.`,
		);
	}
	if (reasoningEffort && efforts && !efforts.includes(reasoningEffort)) {
		throw new LlmBatchInputError(
			`${vendor.displayName} has no reasoning effort '${reasoningEffort}'`,
			`Use one of ${efforts.join(', ')}, or leave it unset.`,
		);
	}
	if (params !== undefined && !isObject(params)) {
		throw new LlmBatchInputError(
			'The request parameters are not a JSON object',
			'Give an object, such as {"top_p": 0.9}.',
		);
	}
}

export function checkContent(request: BatchRequest, output: OutputSpec, vendor: Vendor): void {
	const { prompt, attachments, turns } = request;
	if (typeof prompt !== 'string' || (!attachments?.length && !prompt.trim())) {
		throw new LlmBatchInputError('The request has no prompt', 'Give it text or an attachment.');
	}
	if (output.kind === 'embedding' && (attachments?.length || turns?.length)) {
		throw new LlmBatchInputError(
			'An embedding is made from the prompt alone',
			'Remove the attachments and earlier messages, or choose another output type.',
		);
	}
	if (attachments) for (const attachment of attachments) checkAttachment(attachment, vendor);
}

function checkAttachment(attachment: Attachment, vendor: Vendor): void {
	const { displayName, features } = vendor;
	const isImage = attachment.kind === 'image';
	const plural = isImage ? 'images' : 'PDFs';
	if (isImage ? features.imageTypes.length === 0 : !features.pdfs) {
		throw new LlmBatchInputError(
			`${displayName} does not take ${plural}`,
			'Put the content in the prompt as text, or use another provider.',
		);
	}
	if ('url' in attachment) {
		if (isImage ? features.imageUrls : features.pdfUrls) return;
		throw new LlmBatchInputError(
			`${displayName} does not fetch ${plural} from a URL`,
			'Download the file first and attach its data.',
		);
	}
	if (isImage && !features.imageTypes.includes(attachment.mimeType)) {
		throw new LlmBatchInputError(
			`${displayName} does not take images of type ${attachment.mimeType}`,
			`Convert the image to one of: ${features.imageTypes.join(', ')}.`,
		);
	}
	const bytes = Buffer.byteLength(attachment.base64, 'base64');
	const limit = vendor.maxAttachmentBytes[attachment.kind];
	if (bytes > limit) {
		throw new LlmBatchInputError(
			`An attachment is ${megabytes(bytes)}, and ${displayName} takes ${plural} of up to ${megabytes(limit)}`,
			'Shrink or split the file.',
		);
	}
}
