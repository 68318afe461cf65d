import { readKey } from '../../config/read-credential';
import { ALL_FEATURES, bearer, MB, type Vendor } from '../../config/vendor';
import { GROQ_MODELS } from './models';

export const groq: Vendor = {
	name: 'groq',
	displayName: 'Groq',
	connTypes: ['groqApi'],
	baseUrl: 'https://api.groq.com/openai/v1',
	priceProvider: 'groq',
	features: { ...ALL_FEATURES, embeddings: false, pdfs: false, pdfUrls: false },
	maxRequests: 50_000,
	maxPayloadBytes: 100 * MB,
	maxRequestBytes: 4 * MB,
	maxAttachmentBytes: { image: 3 * MB, pdf: 0 },
	models: GROQ_MODELS,
	keyHeaders: bearer,
	readCredential: (fields, { baseUrl }) => ({ apiKey: readKey(fields), baseUrl: baseUrl! }),
	load: () => import('./groq-adapter.js'),
};
