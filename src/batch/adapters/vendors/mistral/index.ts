import { readKey } from '../../config/read-credential';
import { ALL_FEATURES, bearer, MB, type Vendor } from '../../config/vendor';
import { MISTRAL_MODELS } from './models';

export const mistral: Vendor = {
	name: 'mistral',
	displayName: 'Mistral',
	connTypes: ['mistralCloudApi'],
	baseUrl: 'https://api.mistral.ai/v1',
	priceProvider: 'mistral',
	features: ALL_FEATURES,
	// Mistral's docs give both 100,000 and a million.
	maxRequests: 100_000,
	maxPayloadBytes: 512 * MB,
	maxRequestBytes: 200 * MB,
	maxAttachmentBytes: { image: 20 * MB, pdf: 50 * MB },
	embeddingDimensions: { 'mistral-embed': 1024, 'codestral-embed': 1536 },
	models: MISTRAL_MODELS,
	keyHeaders: bearer,
	readCredential: (fields, { baseUrl }) => ({ apiKey: readKey(fields), baseUrl: baseUrl! }),
	load: () => import('./mistral-adapter.js'),
};
