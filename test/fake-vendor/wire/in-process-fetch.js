const MAX_REDIRECTS = 20;

/** The errors have the form that Node's own `fetch` gives them. */
const failure = (message, code, detail) =>
	new TypeError(message, { cause: Object.assign(new Error(detail), { code }) });

const BROKEN = {
	dropped: () => failure('fetch failed', 'UND_ERR_SOCKET', 'other side closed'),
	unreachable: () => failure('fetch failed', 'ECONNREFUSED', 'connect ECONNREFUSED'),
};

function unlessAborted(signal, promise) {
	if (!signal) return promise;
	return new Promise((resolve, reject) => {
		const abort = () => reject(signal.reason);
		signal.addEventListener('abort', abort, { once: true });
		promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
	});
}

async function readRequest(input, init) {
	const { body, method = 'GET' } = init;
	// Building a `Request` costs more than serving most calls, so plain ones skip it.
	if (!(input instanceof Request) && (body == null || typeof body === 'string')) {
		const headers = Object.fromEntries(new Headers(init.headers));
		return {
			url: new URL(input),
			method: method.toUpperCase(),
			headers,
			body: Buffer.from(body ?? ''),
		};
	}
	const request = new Request(input, { ...init, signal: null });
	const chunks = [];
	try {
		for await (const chunk of request.body ?? []) chunks.push(chunk);
	} catch (cause) {
		throw new TypeError('fetch failed', { cause });
	}
	const headers = Object.fromEntries(request.headers);
	return {
		url: new URL(request.url),
		method: request.method,
		headers,
		body: Buffer.concat(chunks),
	};
}

function toResponse({ status, headers, chunks, breaks }, url, signal) {
	function pull(controller) {
		if (signal?.aborted) return controller.error(signal.reason);
		const { done, value } = chunks.next();
		if (!done) controller.enqueue(new Uint8Array(value));
		else if (breaks) controller.error(failure('terminated', 'UND_ERR_SOCKET', 'other side closed'));
		else controller.close();
	}
	const response = new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), {
		status,
		headers,
	});
	return Object.defineProperty(response, 'url', { value: url.href });
}

/** A `fetch` that calls `serve` directly. It never opens a socket, whatever the URL. */
function createFetch(serve) {
	return async (input, init = {}) => {
		// The OpenAI SDK probes a custom `fetch` with a data URL.
		if (String(input).startsWith('data:')) return new Response('');
		const signal = init.signal ?? input.signal;
		const redirect = init.redirect ?? input.redirect ?? 'follow';
		signal?.throwIfAborted();
		let request = await unlessAborted(signal, readRequest(input, init));
		if (Number(request.headers['content-length'] ?? request.body.length) !== request.body.length) {
			throw failure('fetch failed', 'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH', 'wrong content-length');
		}

		for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
			const result = await unlessAborted(signal, serve(request));
			signal?.throwIfAborted();
			if (result.broken) throw BROKEN[result.broken]();
			const { location } = result.headers;
			if (!location || redirect === 'manual') return toResponse(result, request.url, signal);
			if (redirect === 'error') throw failure('fetch failed', undefined, 'unexpected redirect');
			const url = new URL(location, request.url);
			const headers = { ...request.headers };
			if (url.origin !== request.url.origin) delete headers.authorization;
			request = { ...request, url, headers };
			if (result.status < 307) Object.assign(request, { method: 'GET', body: Buffer.alloc(0) });
		}
		throw failure('fetch failed', undefined, 'redirect count exceeded');
	};
}

module.exports = { createFetch };
