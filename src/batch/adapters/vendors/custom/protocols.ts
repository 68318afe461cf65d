import { ownValue } from '../../../output/json';
import { badField } from '../../config/check-connection';
import type { AdapterSetup, Vendor } from '../../config/vendor';
import { anthropic } from '../anthropic';
import { gemini } from '../gemini';
import { mistral } from '../mistral';
import { openai } from '../openai';

export const customProtocols = [
	{ value: 'openai', displayName: 'OpenAI (Responses)' },
	{ value: 'openaiChat', displayName: 'OpenAI (Chat Completions)' },
	{ value: 'anthropic', displayName: 'Anthropic' },
	{ value: 'gemini', displayName: 'Google Gemini' },
	{ value: 'mistral', displayName: 'Mistral' },
] as const;

const loadGateway = (api: 'responses' | 'chat') => async (setup: AdapterSetup) => {
	const { GatewayAdapter } = await import('./gateway-adapter.js');
	return new GatewayAdapter(setup, api);
};

/** A custom endpoint has the limits, features and adapter of the protocol that it speaks. */
const PROTOCOLS: Record<(typeof customProtocols)[number]['value'], Vendor> = {
	openai: { ...openai, load: loadGateway('responses') },
	openaiChat: {
		...openai,
		features: { ...openai.features, pdfUrls: false },
		load: loadGateway('chat'),
	},
	anthropic,
	gemini,
	mistral,
};

export function findProtocol(name: string): Vendor {
	const protocol = ownValue(PROTOCOLS, name);
	if (protocol) return protocol;
	const names = Object.keys(PROTOCOLS).join(', ');
	throw badField('Protocol', 'is not a known protocol', `Use one of: ${names}.`);
}
