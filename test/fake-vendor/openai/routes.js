const { ApiError, refuse } = require('../api-error');
const { HOUR } = require('../batch');
const { DEFAULT_MODELS } = require('../models');
const { parseObject } = require('../wire/json');
const { cursorPage, pageSize } = require('../wire/paging');
const { fileLife, fileRoutes } = require('./files');
const { readInputFile } = require('./read-input-file');
const { readerFor } = require('./read-request');
const { renderBatch } = require('./render-batch');
const shapes = require('./shapes');

const batchOf = ({ account, api }, id) =>
	account.findBatch(api, id) ?? refuse(404, `No batch found with id '${id}'.`);

const invalid = (param, value) =>
	refuse(400, `Invalid value for '${param}': '${value}'.`, { code: 'invalid_value', param });

function windowMs(api, window) {
	const [, count, unit] = /^(\d+)([hd])$/.exec(window) ?? [];
	const hours = count * (unit === 'd' ? 24 : 1);
	const valid = api.longestWindowHours
		? hours >= 24 && hours <= api.longestWindowHours
		: window === '24h';
	return valid ? hours * HOUR : invalid('completion_window', window);
}

function queueFailure({ account, api }, requests) {
	const queue = account.queueWith(api, requests);
	if (api.limitsQueuedRequests && queue.requests > account.queueLimitRequests) {
		refuse(429, `Batch rate limit exceeded: the limit is ${account.queueLimitRequests} requests.`);
	}
	if (queue.tokens <= account.queueLimitTokens) return undefined;
	const limit = account.queueLimitTokens.toLocaleString('en-US');
	return new ApiError(
		400,
		`Enqueued token limit reached for ${requests[0].model} in organization org-test. Limit: ${limit} enqueued tokens. Please try again once some in_progress batches have been completed.`,
		{ code: 'token_limit_exceeded' },
	);
}

function create(call) {
	const { account, api } = call;
	const body = parseObject(call.body);
	shapes.check(shapes.createBatch, body);
	const endpoint = api.endpointNamed(body.endpoint);
	if (!Object.hasOwn(api.endpoints, endpoint)) invalid('endpoint', body.endpoint);
	const file = account.findFile(api, body.input_file_id);
	if (!file?.content) invalid('input_file_id', body.input_file_id);
	const fields = {
		endpoint,
		givenEndpoint: body.endpoint,
		inputFileIds: [file.id],
		completionWindow: body.completion_window,
		windowMs: windowMs(api, body.completion_window),
		outputLifeMs: fileLife(
			api,
			body.output_expires_after?.anchor,
			body.output_expires_after?.seconds,
		),
		metadata: body.metadata ? api.keptMetadata(body.metadata) : null,
	};
	const { requests, failure = queueFailure(call, requests) } = readInputFile(
		call,
		file.content,
		endpoint,
	);
	return renderBatch(
		account.addBatch(api, { ...fields, requests, failure, model: requests[0]?.model }),
	);
}

function cancel(call, id) {
	const batch = batchOf(call, id);
	if (!batch.running) refuse(409, `Cannot cancel a batch with status '${batch.status}'.`);
	batch.cancel();
	return renderBatch(batch);
}

function list(call) {
	const { account, api, query, headers } = call;
	api.checkRouting?.(
		query.get('model') ?? query.get('target_model_names') ?? headers['x-litellm-model'],
	);
	const page = { size: pageSize(call, 'limit', 20, 100), after: query.get('after') };
	return { object: 'list', ...cursorPage(account.batchesAt(api), page, renderBatch) };
}

function ordinary(call, name) {
	const { account, api } = call;
	const endpoint = `/v1/${name}`;
	if (!api.endpoints[endpoint])
		refuse(404, `Unknown request URL: POST ${call.path}.`, { code: 'unknown_url' });
	const reader = readerFor(call, endpoint, { ordinary: true });
	const request = account.callOnce(api, parseObject(call.body), reader);
	return api.endpoints[endpoint](request, account.idsOf(request));
}

const models = ({ account, api }) => ({
	object: 'list',
	data: (account.modelsOf(api.name) ?? DEFAULT_MODELS.openai).map((id, index) => ({
		id,
		object: 'model',
		created: 1_790_000_000 - index * 86_400,
		owned_by: 'system',
		shutdown_date: null,
	})),
});

const routes = [
	...fileRoutes,
	['POST', /^\/batches$/, 'create', create],
	['GET', /^\/batches$/, 'list', list],
	['GET', /^\/batches\/([^/]+)$/, 'get', (call, id) => renderBatch(batchOf(call, id))],
	['POST', /^\/batches\/([^/]+)\/cancel$/, 'cancel', cancel],
	['POST', /^\/(responses|chat\/completions|embeddings)$/, 'ordinary', ordinary],
	['GET', /^\/models$/, 'models', models],
];

module.exports = { routes };
