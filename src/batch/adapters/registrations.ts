import type { AdapterOptions, AdapterRegistration, BatchAdapter } from '../contract';
import * as credentials from './credentials';
import * as vendors from './vendors';
import type { CustomProtocol, Vendor } from './vendors';

type Load = (options: AdapterOptions, vendor: Vendor) => Promise<BatchAdapter>;

const loadOpenAi =
	(variant: keyof typeof import('./openai/variants.js').variants): Load =>
	async (options, vendor) => {
		const { OpenAiAdapter } = await import('./openai/openai-adapter.js');
		return new OpenAiAdapter(options, vendor, variant);
	};

const protocols: Record<CustomProtocol, Load> = {
	openai: loadOpenAi('responsesGateway'),
	openaiChat: loadOpenAi('chatGateway'),
	async anthropic(options, vendor) {
		const { AnthropicAdapter } = await import('./anthropic/anthropic-adapter.js');
		return new AnthropicAdapter(options, vendor);
	},
	async gemini(options, vendor) {
		const { GeminiAdapter } = await import('./gemini/gemini-adapter.js');
		return new GeminiAdapter(options, vendor);
	},
	async mistral(options, vendor) {
		const { MistralAdapter } = await import('./mistral/mistral-adapter.js');
		return new MistralAdapter(options, vendor);
	},
};

const loadCustom: Load = async (options) => {
	const protocol = credentials.readProtocol(options.protocol);
	return await protocols[protocol](options, vendors.customVendors[protocol]);
};

function register(
	vendor: Vendor,
	readCredential: AdapterRegistration['readCredential'],
	load: Load,
): AdapterRegistration {
	const { name, displayName, connTypes, features } = vendor;
	const create = (options: AdapterOptions) => load(options, vendor);
	return { name, displayName, connTypes, features, readCredential, create };
}

export const builtInAdapters: readonly AdapterRegistration[] = [
	register(vendors.openai, credentials.readOpenAi, loadOpenAi('openai')),
	register(vendors.anthropic, credentials.readAnthropic, protocols.anthropic),
	register(vendors.gemini, credentials.readGemini, protocols.gemini),
	register(vendors.mistral, credentials.readKeyOnly(vendors.mistral), protocols.mistral),
	register(vendors.azure, credentials.readAzure, loadOpenAi('azure')),
	register(vendors.groq, credentials.readKeyOnly(vendors.groq), loadOpenAi('groq')),
	register(vendors.customVendors.openai, credentials.readCustom, loadCustom),
];
