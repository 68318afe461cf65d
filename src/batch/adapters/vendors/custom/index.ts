import { isObject, parseJson } from '../../../output/json';
import { badField, checkHeaders } from '../../config/check-connection';
import { readBaseUrl, readOptionalKey, readText } from '../../config/read-credential';
import { MB, type Vendor } from '../../config/vendor';
import { findProtocol } from './protocols';

const DEFAULT_PROTOCOL = 'openai';

/** What a custom endpoint does not take from its protocol. */
const OWN_FACTS = {
	name: 'custom',
	displayName: 'Custom Endpoint',
	subject: 'The endpoint',
	connTypes: ['llmBatchCustomApi'],
	baseUrl: null,
	priceProvider: null,
	literalModelNames: true,
};

const speaking = (protocol?: string) => ({
	...findProtocol(protocol ?? DEFAULT_PROTOCOL),
	...OWN_FACTS,
});

export const custom: Vendor = {
	...speaking(),
	forProtocol: speaking,
	readCredential(fields) {
		const protocol = readText(fields.protocol ?? DEFAULT_PROTOCOL);
		const vendor = speaking(protocol);
		return {
			protocol,
			apiKey: readOptionalKey(fields),
			baseUrl: readBaseUrl(fields.baseUrl, vendor),
			headers: readHeaders(fields.headers),
			limits: {
				maxRequests: readLimit(fields.maxRequests, 'Max Requests per Batch', 1),
				maxPayloadBytes: readLimit(fields.maxPayloadMb, 'Max Batch Size (MB)', MB),
				maxRequestBytes: readLimit(fields.maxRequestMb, 'Max Request Size (MB)', MB),
			},
		};
	},
};

function readHeaders(value: unknown): Record<string, string> {
	const remedy = 'Enter an object of names and text values, such as {"x-team": "support"}.';
	const refuse = (fault: string) => badField('Extra Headers', fault, remedy);
	const headers = typeof value === 'string' ? parseJson(value.trim() || '{}') : (value ?? {});
	if (headers === undefined) throw refuse('is not valid JSON');
	if (!isObject(headers)) throw refuse('is not a JSON object');
	const entries = Object.entries(headers).map(([name, entry]) => {
		if (typeof entry === 'object') throw refuse('holds a value that is not text');
		return [name.trim(), typeof entry === 'boolean' ? String(entry) : readText(entry)] as const;
	});
	return checkHeaders(Object.fromEntries(entries));
}

function readLimit(value: unknown, field: string, unit: number): number | undefined {
	const limit = Number(readText(value));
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
