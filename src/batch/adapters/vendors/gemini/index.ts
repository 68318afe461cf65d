import { readBaseUrl, readKey } from '../../config/read-credential';
import { ALL_FEATURES, MB, type Vendor } from '../../config/vendor';
import { GEMINI_MODELS } from './models';

export const gemini: Vendor = {
	name: 'gemini',
	displayName: 'Google Gemini',
	connTypes: ['googlePalmApi'],
	baseUrl: 'https://generativelanguage.googleapis.com',
	pastedEnding: /\/v1(beta)?(\/models)?$/,
	priceProvider: 'google',
	features: {
		...ALL_FEATURES,
		imageTypes: ['image/png', 'image/jpeg', 'image/webp', 'image/heic', 'image/heif'],
		imageUrls: false,
		pdfUrls: false,
		cancelKeepsResults: false,
	},
	// Google publishes no cap on the count. This one bounds what an expired batch loses.
	maxRequests: 100_000,
	maxPayloadBytes: 2000 * MB,
	maxRequestBytes: 20 * MB,
	maxAttachmentBytes: { image: 15 * MB, pdf: 15 * MB },
	embeddingDimensions: {
		'gemini-embedding-001': 3072,
		'gemini-embedding-2': 3072,
		'gemini-embedding-2-preview': 3072,
	},
	models: GEMINI_MODELS,
	keyHeaders: (apiKey) => ({ 'x-goog-api-key': apiKey }),
	readCredential: (fields, vendor) => ({
		apiKey: readKey(fields),
		baseUrl: readBaseUrl(fields.host, vendor, 'Host'),
	}),
	load: () => import('./gemini-adapter.js'),
};
