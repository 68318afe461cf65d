import type { IncomingMessage } from 'node:http';

import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	IHttpRequestOptions,
	INodeCredentialTestResult,
} from 'n8n-workflow';

import { createAdapter, getAdapterRegistration } from '../../../src/batch';
import { explain } from '../runtime/errors';
import { n8nFetch } from '../runtime/fetch';

/** Lists the endpoint's models through the adapter that a job would use. */
export async function testCustomApi(
	test: ICredentialTestFunctions,
	{ data = {} }: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	// A credential test is given only n8n's older request helper.
	const httpRequest = async ({ url, method, headers, abortSignal }: IHttpRequestOptions) => {
		const reply = (await test.helpers.request({
			uri: url,
			method,
			headers,
			abortSignal,
			timeout: 15_000,
			followRedirect: false,
			simple: false,
			resolveWithFullResponse: true,
			useStream: true,
		})) as { statusCode: number; headers: IncomingMessage['headers']; body: IncomingMessage };
		return reply;
	};
	try {
		const options = getAdapterRegistration('custom').readCredential(data);
		const adapter = await createAdapter('custom', {
			...options,
			fetch: n8nFetch(httpRequest, data),
		});
		await adapter.listModels().finally(() => adapter.close());
		return { status: 'OK', message: 'Connection successful' };
	} catch (error) {
		return { status: 'Error', message: explain(error) };
	}
}
