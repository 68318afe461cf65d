async function respond(serve, request, response) {
	const received = [];
	try {
		for await (const chunk of request) received.push(chunk);
	} catch {
		// The client left in mid-request, so the vendor has nothing to act on.
		return;
	}
	const scheme = request.socket.encrypted ? 'https' : 'http';
	const result = await serve({
		method: request.method,
		url: new URL(`${scheme}://${request.headers.host}${request.url}`),
		headers: request.headers,
		body: Buffer.concat(received.splice(0)),
	});
	if (result.broken) return response.destroy();

	response.writeHead(result.status, result.headers);
	// Waiting for each write keeps chunks apart, and gets them out before a scripted break.
	const write = (chunk) =>
		new Promise((resolve) => {
			response.once('close', resolve);
			response.write(chunk, () => resolve(response.off('close', resolve)));
		});
	for (const chunk of result.chunks) {
		if (response.destroyed) return;
		await write(chunk);
	}
	if (!result.breaks) return response.end();
	response.flushHeaders();
	response.socket?.end();
}

/** A bug in the fake or in a test's script is left unhandled, so that it fails the test. */
const createHandler = (serve) => (request, response) => void respond(serve, request, response);

module.exports = { createHandler };
