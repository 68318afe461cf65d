import type { AdapterRegistration } from '../contract';
import { badField, checkApiKey, checkBaseUrl, checkHeaders } from './connection-settings';
import * as vendors from './vendors';
import { customProtocols, MB, type CustomProtocol, type Vendor } from './vendors';

type Fields = Record<string, unknown>;
type ReadCredential = AdapterRegistration['readCredential'];

/** People paste the URL of a call, or add the version that the adapter adds itself. */
const OPENAI_CALL = /\/(chat\/completions|responses|embeddings|batches)$/;
const PASTED_ENDING: Record<CustomProtocol, RegExp> = {
	openai: OPENAI_CALL,
	openaiChat: OPENAI_CALL,
	anthropic: /\/v1(\/messages(\/batches)?)?$/,
	gemini: /\/v1(beta)?(\/models)?$/,
	mistral: OPENAI_CALL,
};

const text = (value: unknown) =>
	typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';

const optionalKey = (fields: Fields) => checkApiKey(text(fields.apiKey).replace(/^Bearer\s+/i, ''));

function requiredKey(fields: Fields): string {
	const apiKey = optionalKey(fields);
	if (!apiKey) throw badField('API Key', 'is empty', "Paste a key from the vendor's console.");
	return apiKey;
}

function readUrl(value: unknown, protocol: CustomProtocol, vendor: Vendor, field?: string): string {
	const { origin, pathname } = new URL(checkBaseUrl(text(value) || (vendor.baseUrl ?? ''), field));
	const url = checkBaseUrl(origin + pathname.replace(PASTED_ENDING[protocol], ''));
	return `${url}/v1` === vendor.baseUrl ? vendor.baseUrl : url;
}

function optionalHeader(fields: Fields): Record<string, string> {
	const name = text(fields.headerName);
	if (!fields.header || !name) return {};
	checkHeaders({ [name]: '' }, 'Header Name');
	return checkHeaders({ [name]: text(fields.headerValue) }, 'Header Value');
}

export const readOpenAi: ReadCredential = (fields) => {
	const organization = text(fields.organizationId);
	return {
		apiKey: requiredKey(fields),
		baseUrl: readUrl(fields.url, 'openai', vendors.openai),
		headers: {
			...(organization && checkHeaders({ 'OpenAI-Organization': organization }, 'Organization ID')),
			...optionalHeader(fields),
		},
	};
};

export const readAnthropic: ReadCredential = (fields) => ({
	apiKey: requiredKey(fields),
	baseUrl: readUrl(fields.url, 'anthropic', vendors.anthropic),
	headers: optionalHeader(fields),
});

export const readGemini: ReadCredential = (fields) => ({
	apiKey: requiredKey(fields),
	baseUrl: readUrl(fields.host, 'gemini', vendors.gemini, 'Host'),
});

export const readKeyOnly =
	(vendor: Vendor): ReadCredential =>
	(fields) => ({ apiKey: requiredKey(fields), baseUrl: checkBaseUrl(vendor.baseUrl ?? '') });

function azureEndpoint(fields: Fields): string {
	if (fields.endpointType === 'foundry') return text(fields.foundryEndpoint);
	if (text(fields.endpoint)) return text(fields.endpoint);
	const resourceName = text(fields.resourceName);
	if (!/^[a-z\d][a-z\d-]*$/i.test(resourceName)) {
		throw badField(
			'Resource Name',
			resourceName ? 'is not the name of a resource' : 'is empty',
			"Enter only the part before .openai.azure.com, or put the whole URL in 'Endpoint'.",
		);
	}
	return `https://${resourceName}.openai.azure.com`;
}

/** Every form leads to the v1 API, which takes no `api-version`. */
export const readAzure: ReadCredential = (fields) => {
	const apiKey = requiredKey(fields);
	// The portal shows the URL of one deployment or project, with a query.
	const endpoint = azureEndpoint(fields).replace(/\?.*/s, '');
	const { origin, pathname } = new URL(checkBaseUrl(endpoint, 'Endpoint'));
	const prefix = pathname.replace(/\/(openai(\/.*)?|api\/projects\/.*)?$/, '');
	return { apiKey, baseUrl: `${origin}${prefix}/openai/v1` };
};

export function readProtocol(value: unknown): CustomProtocol {
	const protocol = customProtocols.find((known) => known.value === (value ?? 'openai'));
	if (!protocol) {
		const names = customProtocols.map((known) => known.value).join(', ');
		throw badField('Protocol', 'is not a known protocol', `Use one of: ${names}.`);
	}
	return protocol.value;
}

function readHeaders(value: unknown): Record<string, string> {
	const remedy = 'Enter an object of names and text values, such as {"x-team": "support"}.';
	let headers: unknown;
	try {
		headers = typeof value === 'string' ? JSON.parse(value.trim() || '{}') : (value ?? {});
	} catch {
		throw badField('Extra Headers', 'is not valid JSON', remedy);
	}
	if (typeof headers !== 'object' || headers === null || Array.isArray(headers)) {
		throw badField('Extra Headers', 'is not a JSON object', remedy);
	}
	const entries = Object.entries(headers).map(([name, entry]: [string, unknown]) => {
		if (typeof entry === 'object')
			throw badField('Extra Headers', 'holds a value that is not text', remedy);
		return [name.trim(), typeof entry === 'boolean' ? String(entry) : text(entry)] as const;
	});
	return checkHeaders(Object.fromEntries(entries));
}

function readLimit(value: unknown, field: string, unit: number): number | undefined {
	const limit = Number(text(value));
	if (limit === 0) return undefined;
	if (!Number.isFinite(limit) || limit * unit < 1) {
		throw badField(
			field,
			'is not a usable limit',
			"Enter a positive number, or 0 for the protocol's own.",
		);
	}
	return Math.floor(limit * unit);
}

export const readCustom: ReadCredential = (fields) => {
	const protocol = readProtocol(fields.protocol);
	return {
		protocol,
		apiKey: optionalKey(fields),
		baseUrl: readUrl(fields.baseUrl, protocol, vendors.customVendors[protocol]),
		headers: readHeaders(fields.headers),
		limits: {
			maxRequests: readLimit(fields.maxRequests, 'Max Requests per Batch', 1),
			maxPayloadBytes: readLimit(fields.maxPayloadMb, 'Max Batch Size (MB)', MB),
			maxRequestBytes: readLimit(fields.maxRequestMb, 'Max Request Size (MB)', MB),
		},
	};
};
