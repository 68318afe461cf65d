const { refuse } = require('../api-error');
const { MIXED } = require('../random');
const { parseAroundList, parseObject } = require('../wire/json');
const { cursorPage, pageSize } = require('../wire/paging');
const { Reply } = require('../wire/reply');
const { VERSIONS, batchItem, check, createBatch, readerFor } = require('./read-request');
const {
	errorBody,
	isArchived,
	publish,
	renderBatch,
	renderMessage,
	renderModel,
} = require('./render');

function authorize({ account, headers }) {
	const key = headers['x-api-key'] ?? /^Bearer (.+)/.exec(headers.authorization ?? '')?.[1];
	if (!key) refuse(401, 'x-api-key header is required');
	if (key !== account.apiKey) refuse(401, 'invalid x-api-key');
	const version = headers['anthropic-version'];
	if (!version) refuse(400, 'anthropic-version: header is required');
	if (!VERSIONS.has(version)) refuse(400, `anthropic-version: "${version}" is not a valid version`);
}

function batchOf({ account, api }, id) {
	if (!id.startsWith('msgbatch_'))
		refuse(400, 'message_batch_id: Message Batch id must have `msgbatch_` prefix.');
	return account.findBatch(api, id) ?? refuse(404, `No Message Batch found with id ${id}.`);
}

function create(call) {
	const { account, api, body } = call;
	if (body.length > account.limit(api, 'maxBytes'))
		refuse(413, 'Request exceeds the maximum allowed number of bytes.');
	const { envelope, items } = parseAroundList(body, 'requests');
	check(createBatch, envelope);
	const maxRequests = account.limit(api, 'maxRequests');
	if (items.length < 1 || items.length > maxRequests) {
		refuse(400, `requests: List should have from 1 to ${maxRequests} items, not ${items.length}`);
	}
	const reader = readerFor(call);
	const customIds = new Set();
	const requests = items.map((bytes, index) => {
		const item = parseObject(bytes);
		check(batchItem, item, ['requests', index]);
		if (customIds.has(item.custom_id)) {
			refuse(
				400,
				`requests: \`custom_id\`s must be unique within a batch. Duplicate: ${item.custom_id}`,
			);
		}
		customIds.add(item.custom_id);
		return account.readRequest(api, item.custom_id, item.params, reader);
	});
	if (account.queueWith(api, requests).requests > account.queueLimitRequests) {
		refuse(
			429,
			`This request would exceed your organization's limit of ${account.queueLimitRequests} batch requests in the processing queue.`,
		);
	}
	return renderBatch(account.addBatch(api, { requests, model: requests[0].model }), call);
}

function page(call, items, render) {
	const size = pageSize(call, 'limit', 20, 1000);
	return cursorPage(
		items,
		{ size, after: call.query.get('after_id'), before: call.query.get('before_id') },
		render,
	);
}

function cancel(call, id) {
	const batch = batchOf(call, id);
	if (!batch.running)
		refuse(400, `Batch ${id} cannot be canceled because it has already finished processing.`);
	batch.cancel();
	return renderBatch(batch, call);
}

function endedBatchOf(call, id) {
	const batch = batchOf(call, id);
	return batch.running ? refuse(400, `Message Batch ${id} has not finished processing.`) : batch;
}

function results(call, id) {
	const batch = endedBatchOf(call, id);
	if (isArchived(batch, call.account.time()))
		refuse(404, `The results of ${id} are no longer available.`);
	return Reply.file(batch, 'application/x-jsonl');
}

function deleteBatch(call, id) {
	endedBatchOf(call, id).deleted = true;
	return { id, type: 'message_batch_deleted' };
}

function ordinary(call) {
	const request = call.account.callOnce(call.api, parseObject(call.body), readerFor(call));
	return renderMessage(request, call.account.idsOf(request));
}

const list = (call) =>
	page(call, call.account.batchesAt(call.api), (batch) => renderBatch(batch, call));
const models = (call) =>
	page(
		call,
		call.account.modelsOf('anthropic').map((id) => ({ id })),
		renderModel,
	);

const anthropic = {
	name: 'anthropic',
	host: /^api\.anthropic\.com$/,
	basePath: '',
	limits: { maxRequests: 100_000, maxBytes: 256_000_000 },
	batchId: (random) => `msgbatch_01${random.token(22, MIXED)}`,
	errorBody: (error, { account }) => errorBody(error, `req_01${account.random.token(22, MIXED)}`),
	authorize,
	publish,
	routes: [
		['POST', /^\/v1\/messages\/batches$/, 'create', create],
		['GET', /^\/v1\/messages\/batches$/, 'list', list],
		[
			'GET',
			/^\/v1\/messages\/batches\/([^/]+)$/,
			'get',
			(call, id) => renderBatch(batchOf(call, id), call),
		],
		['POST', /^\/v1\/messages\/batches\/([^/]+)\/cancel$/, 'cancel', cancel],
		['GET', /^\/v1\/messages\/batches\/([^/]+)\/results$/, 'download', results],
		['DELETE', /^\/v1\/messages\/batches\/([^/]+)$/, 'deleteBatch', deleteBatch],
		['POST', /^\/v1\/messages$/, 'ordinary', ordinary],
		['GET', /^\/v1\/models$/, 'models', models],
	],
};

module.exports = { anthropic };
