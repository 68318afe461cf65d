import { readBaseUrl, readKey, readOptionalHeader } from '../../config/read-credential';
import { ALL_FEATURES, MB, type Vendor } from '../../config/vendor';
import { ANTHROPIC_MODELS } from './models';

export const anthropic: Vendor = {
	name: 'anthropic',
	displayName: 'Anthropic',
	connTypes: ['anthropicApi'],
	baseUrl: 'https://api.anthropic.com',
	pastedEnding: /\/v1(\/messages(\/batches)?)?$/,
	priceProvider: 'anthropic',
	features: { ...ALL_FEATURES, embeddings: false },
	maxRequests: 100_000,
	maxPayloadBytes: 256 * MB,
	maxRequestBytes: 32 * MB,
	maxAttachmentBytes: { image: 5 * MB, pdf: 24 * MB },
	models: ANTHROPIC_MODELS,
	keyHeaders: (apiKey) => ({ 'x-api-key': apiKey }),
	readCredential: (fields, vendor) => ({
		apiKey: readKey(fields),
		baseUrl: readBaseUrl(fields.url, vendor),
		headers: readOptionalHeader(fields),
	}),
	load: () => import('./anthropic-adapter.js'),
};
