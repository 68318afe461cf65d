import type { IncomingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';

import { isDomainAllowed, type IHttpRequestMethods, type IHttpRequestOptions } from 'n8n-workflow';

import { LlmBatchVendorError } from '../../../src/batch';

interface HelperReply {
	statusCode: number;
	headers: IncomingHttpHeaders;
	body: Readable;
}

type HttpRequest = (options: IHttpRequestOptions) => Promise<HelperReply>;

const BODILESS_STATUSES = [204, 205, 304];

/**
 * A `fetch` on n8n's own HTTP helper, so that its proxy and SSRF settings hold, with the
 * credential's allowed domains. It follows no redirect: the adapters decide where a key may go.
 */
export function n8nFetch(
	httpRequest: HttpRequest,
	credential: Record<string, unknown>,
): typeof fetch {
	return async (input, { method = 'GET', headers, body, signal } = {}) => {
		const url = input instanceof Request ? input.url : String(input);
		assertAllowed(url, credential);
		// The helper wraps the reply's stream, and only an abort reaches the socket behind it.
		const connection = new AbortController();
		const reply = await httpRequest({
			url,
			method: method.toUpperCase() as IHttpRequestMethods,
			headers: Object.fromEntries(new Headers(headers)),
			body: toHelperBody(body),
			abortSignal: signal ? AbortSignal.any([signal, connection.signal]) : connection.signal,
			// The adapters keep their own timeouts.
			timeout: 0,
			encoding: 'stream',
			disableFollowRedirect: true,
			ignoreHttpStatusErrors: true,
			returnFullResponse: true,
		}).catch(withoutRequest);

		try {
			return toResponse(reply, connection);
		} catch (error) {
			connection.abort();
			throw error;
		}
	};
}

function toResponse(
	{ statusCode: status, headers: given, body }: HelperReply,
	connection: AbortController,
): Response {
	const headers = new Headers();
	for (const [name, value] of Object.entries(given)) headers.set(name, String(value));
	// The helper unpacks a compressed body and hides that it did, so the length may count other bytes.
	headers.delete('content-length');
	const hasBody = !BODILESS_STATUSES.includes(status);
	if (!hasBody) body.resume();
	return new Response(hasBody ? toWebStream(body, connection) : null, { status, headers });
}

/** `ReadableStream.from` would leave the socket open when cancelled before or during a read. */
function toWebStream(body: Readable, connection: AbortController): ReadableStream<Uint8Array> {
	const chunks: AsyncIterator<Uint8Array> = body[Symbol.asyncIterator]();
	return new ReadableStream({
		async pull(controller) {
			const chunk = await chunks.next().catch(withoutRequest);
			if (chunk.done) controller.close();
			else controller.enqueue(chunk.value);
		},
		cancel: () => connection.abort(),
	});
}

function toHelperBody(body: RequestInit['body']) {
	if (body === undefined || body === null) return undefined;
	if (typeof body === 'string' || body instanceof Uint8Array) return Buffer.from(body);
	return Readable.from(body as AsyncIterable<Uint8Array>, { objectMode: false });
}

function assertAllowed(url: string, credential: Record<string, unknown>): void {
	// "None" only keeps a credential out of the HTTP Request node.
	if (credential.allowedHttpRequestDomains !== 'domains') return;
	const { allowedDomains } = credential;
	const hasList = typeof allowedDomains === 'string' && allowedDomains.trim() !== '';
	// Older releases of n8n take the URL as an argument of its own.
	const check = isDomainAllowed as (...args: unknown[]) => boolean;
	const query = { url, allowedDomains };
	if (hasList && (check.length === 2 ? check(url, query) : check(query))) return;
	const { hostname } = new URL(url);
	throw new LlmBatchVendorError(`The credential may not be used with ${hostname}`, {
		fault: 'blocked',
		remedy: `Add ${hostname} to the credential's 'Allowed Domains'.`,
	});
}

/** The helper's own error holds the request, and with it the key. */
function withoutRequest(error: NodeJS.ErrnoException): never {
	const { name, message } = error.cause instanceof Error ? error.cause : error;
	if (name.startsWith('Ssrf')) {
		throw new LlmBatchVendorError(`n8n's SSRF protection blocked the call: ${message}`, {
			fault: 'blocked',
			remedy: "Check the credential's URL, or allow its host with N8N_SSRF_ALLOWED_HOSTNAMES.",
		});
	}
	throw Object.assign(new Error(error.message), { code: error.code });
}
