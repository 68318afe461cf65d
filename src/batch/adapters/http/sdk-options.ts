import type { Transport } from './transport';

/**
 * Settings for an SDK client that leave the key, the retries and the network to the transport.
 * An SDK adds the headers that `headersVariable` lists in the environment; a null takes one out.
 */
export function sdkOptions({ baseUrl, fetch }: Transport, headersVariable: string) {
	const names = process.env[headersVariable]?.match(/^[^:\n]+(?=:)/gm) ?? [];
	return {
		apiKey: 'added-by-the-transport',
		baseURL: baseUrl,
		defaultHeaders: Object.fromEntries(names.map((name) => [name.trim(), null])),
		logLevel: 'off',
		maxRetries: 0,
		fetch,
	} as const;
}
