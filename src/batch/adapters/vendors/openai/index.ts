import { checkHeaders } from '../../config/check-connection';
import { readBaseUrl, readKey, readOptionalHeader, readText } from '../../config/read-credential';
import { ALL_FEATURES, bearer, MB, type Vendor } from '../../config/vendor';
import { OPENAI_MODELS } from './models';

export const openai: Vendor = {
	name: 'openai',
	displayName: 'OpenAI',
	connTypes: ['openAiApi'],
	baseUrl: 'https://api.openai.com/v1',
	priceProvider: 'openai',
	features: ALL_FEATURES,
	maxRequests: 50_000,
	maxPayloadBytes: 200 * MB,
	maxRequestBytes: 200 * MB,
	maxAttachmentBytes: { image: 20 * MB, pdf: 50 * MB },
	embeddingDimensions: {
		'text-embedding-3-small': 1536,
		'text-embedding-3-large': 3072,
		'text-embedding-ada-002': 1536,
	},
	models: OPENAI_MODELS,
	keyHeaders: bearer,
	readCredential(fields, vendor) {
		const organization = readText(fields.organizationId);
		return {
			apiKey: readKey(fields),
			baseUrl: readBaseUrl(fields.url, vendor),
			headers: {
				...(organization &&
					checkHeaders({ 'OpenAI-Organization': organization }, 'Organization ID')),
				...readOptionalHeader(fields),
			},
		};
	},
	load: () => import('./openai-adapter.js'),
};
