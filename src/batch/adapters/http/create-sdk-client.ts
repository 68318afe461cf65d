import type { Transport } from './transport';

const sdkOptions = ({ baseUrl: baseURL, fetch }: Transport) =>
	({ apiKey: 'added-by-the-transport', baseURL, fetch, logLevel: 'off', maxRetries: 0 }) as const;

/** The injected SDK client, or one that leaves the key, retries and network to the transport. */
export function createSdkClient<Client>(
	transport: Transport,
	headersVariable: string,
	construct: (options: ReturnType<typeof sdkOptions>) => Client,
): Client {
	// No option stops an SDK's constructor from reading this variable, and a malformed value throws.
	// Nothing else runs before it is put back.
	const headers = process.env[headersVariable];
	delete process.env[headersVariable];
	try {
		return (transport.setup.client as Client | undefined) ?? construct(sdkOptions(transport));
	} finally {
		if (headers !== undefined) process.env[headersVariable] = headers;
	}
}
