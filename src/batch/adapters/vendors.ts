import type { AdapterFeatures } from '../contract';

/** Vendors never define "MB", so the smaller reading is used. */
export const MB = 1_000_000;

/** What is known of a vendor without loading its adapter. */
export interface Vendor {
	name: string;
	displayName: string;
	connTypes: readonly string[];
	baseUrl: string | null;
	priceProvider: string | null;
	features: AdapterFeatures;
	maxRequests: number;
	maxPayloadBytes: number;
	maxRequestBytes: number;
	maxAttachmentBytes: Record<'image' | 'pdf', number>;
}

export const reasoningEfforts = [
	'none',
	'minimal',
	'low',
	'medium',
	'high',
	'xhigh',
	'max',
] as const;

export const customProtocols = [
	{ value: 'openai', displayName: 'OpenAI (Responses)' },
	{ value: 'openaiChat', displayName: 'OpenAI (Chat Completions)' },
	{ value: 'anthropic', displayName: 'Anthropic' },
	{ value: 'gemini', displayName: 'Google Gemini' },
	{ value: 'mistral', displayName: 'Mistral' },
] as const;

export type CustomProtocol = (typeof customProtocols)[number]['value'];

const everyFeature: AdapterFeatures = {
	embeddings: true,
	imageTypes: ['image/png', 'image/jpeg', 'image/webp', 'image/gif'],
	pdfs: true,
	imageUrls: true,
	pdfUrls: true,
	cancelKeepsResults: true,
};

export const openai: Vendor = {
	name: 'openai',
	displayName: 'OpenAI',
	connTypes: ['openAiApi'],
	baseUrl: 'https://api.openai.com/v1',
	priceProvider: 'openai',
	features: everyFeature,
	maxRequests: 50_000,
	maxPayloadBytes: 200 * MB,
	maxRequestBytes: 200 * MB,
	maxAttachmentBytes: { image: 20 * MB, pdf: 50 * MB },
};

export const anthropic: Vendor = {
	name: 'anthropic',
	displayName: 'Anthropic',
	connTypes: ['anthropicApi'],
	baseUrl: 'https://api.anthropic.com',
	priceProvider: 'anthropic',
	features: { ...everyFeature, embeddings: false },
	maxRequests: 100_000,
	maxPayloadBytes: 256 * MB,
	maxRequestBytes: 32 * MB,
	maxAttachmentBytes: { image: 5 * MB, pdf: 24 * MB },
};

export const gemini: Vendor = {
	name: 'gemini',
	displayName: 'Google Gemini',
	connTypes: ['googlePalmApi'],
	baseUrl: 'https://generativelanguage.googleapis.com',
	priceProvider: 'google',
	features: {
		...everyFeature,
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
};

export const mistral: Vendor = {
	name: 'mistral',
	displayName: 'Mistral',
	connTypes: ['mistralCloudApi'],
	baseUrl: 'https://api.mistral.ai/v1',
	priceProvider: 'mistral',
	features: everyFeature,
	// Mistral's docs give both 100,000 and a million.
	maxRequests: 100_000,
	maxPayloadBytes: 512 * MB,
	maxRequestBytes: 200 * MB,
	maxAttachmentBytes: { image: 20 * MB, pdf: 50 * MB },
};

export const azure: Vendor = {
	...openai,
	name: 'azure',
	displayName: 'Azure OpenAI',
	connTypes: ['azureOpenAiApi'],
	baseUrl: null,
	priceProvider: 'azure',
	features: { ...everyFeature, pdfs: false, pdfUrls: false },
	maxRequests: 100_000,
	maxAttachmentBytes: { image: 20 * MB, pdf: 0 },
};

export const groq: Vendor = {
	name: 'groq',
	displayName: 'Groq',
	connTypes: ['groqApi'],
	baseUrl: 'https://api.groq.com/openai/v1',
	priceProvider: 'groq',
	features: { ...everyFeature, embeddings: false, pdfs: false, pdfUrls: false },
	maxRequests: 50_000,
	maxPayloadBytes: 100 * MB,
	maxRequestBytes: 4 * MB,
	maxAttachmentBytes: { image: 3 * MB, pdf: 0 },
};

export const custom = {
	name: 'custom',
	displayName: 'Custom Endpoint',
	connTypes: ['llmBatchCustomApi'],
	baseUrl: null,
	priceProvider: null,
};

/** A custom endpoint has the limits and features of the protocol that it speaks. */
export const customVendors: Record<CustomProtocol, Vendor> = {
	openai: { ...openai, ...custom },
	openaiChat: { ...openai, ...custom, features: { ...everyFeature, pdfUrls: false } },
	anthropic: { ...anthropic, ...custom },
	gemini: { ...gemini, ...custom },
	mistral: { ...mistral, ...custom },
};
