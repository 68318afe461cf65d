const { ApiError, refusalOf, refuse } = require('../api-error');
const { parseObject, splitLines } = require('../wire/json');
const { readerFor } = require('./read-request');
const shapes = require('./shapes');

const fail = (code, message, param) => refuse(400, message, { code, param });

/** Reads a batch's file into `requests`, and gives the `failure` that sinks the batch, if any. */
function readInputFile(call, content, endpoint) {
	const { account, api } = call;
	const lines = splitLines(content);
	const reader = readerFor(call, endpoint);
	const maxRequests = account.limit(api, 'maxRequests');
	const maxLineBytes = account.limit(api, 'maxLineBytes');
	const customIds = new Set();
	const requests = [];

	function readLine(bytes) {
		if (bytes.length > maxLineBytes)
			fail('invalid_request', `The line exceeds ${maxLineBytes} bytes.`);
		const line = parseObject(bytes);
		shapes.check(shapes.line, line);
		const { custom_id: customId, url, body } = line;
		if (customIds.has(customId)) {
			fail(
				'duplicate_custom_id',
				'The custom_id for this request is a duplicate of another request.',
				'custom_id',
			);
		}
		customIds.add(customId);
		if (api.endpointNamed(url) !== endpoint) {
			fail(
				'url_mismatch',
				'The URL provided for this request does not match the batch endpoint.',
				'url',
			);
		}
		if (requests.length > 0 && body.model !== requests[0].model) {
			fail(
				'model_mismatch',
				'The model for this request differs from that of the first request.',
				'body.model',
			);
		}
		if (!account.hasModel(api, body.model)) {
			fail(
				'model_not_found',
				`The provided model '${body.model}' is not supported by the Batch API.`,
				'body.model',
			);
		}
		requests.push(account.readRequest(api, customId, body, reader));
	}

	let failure = refusalOf(() => {
		if (lines.length === 0) fail('empty_file', 'The input file is empty.');
		if (lines.length > maxRequests) {
			fail(
				'too_many_tasks',
				`The input file has ${lines.length} requests; the maximum is ${maxRequests}.`,
			);
		}
		lines.forEach(readLine);
	});
	if (failure?.code === 'invalid_json') {
		failure = new ApiError(400, 'This line is not parseable as valid JSON.', {
			code: 'invalid_json_line',
		});
	}
	if (failure && lines.length > 0 && lines.length <= maxRequests)
		failure.line = requests.length + 1;
	return { requests, failure };
}

module.exports = { readInputFile };
