const { once } = require('node:events');
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');
const { HOST } = require('../../../scripts/lib/server-process');
const { stock } = require('./nodes');

/**
 * Stands in for the system that rows are written back to. `node` posts each item to it, `received`
 * lists them, and `status` is its answer: null for none.
 */
async function startSink() {
	const server = createServer(async (request, response) => {
		sink.received.push(await json(request));
		if (sink.status) response.writeHead(sink.status, { connection: 'close' }).end();
	}).listen(0, HOST);
	await once(server, 'listening');
	const sink = {
		received: [],
		status: 200,
		node: stock('Write Back', 'httpRequest', 4.2, {
			method: 'POST',
			url: `http://${HOST}:${server.address().port}`,
			sendBody: true,
			specifyBody: 'json',
			jsonBody: '={{ $json }}',
		}),
		close: () => server.close().closeAllConnections(),
	};
	return sink;
}

module.exports = { startSink };
