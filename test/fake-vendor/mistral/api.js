const { refusalOf, refuse } = require('../api-error');
const { HOUR } = require('../batch');
const { purposeOf } = require('../models');
const { parseAroundList, parseObject, splitLines } = require('../wire/json');
const { parseUpload } = require('../wire/multipart');
const { pageSize } = require('../wire/paging');
const { Reply } = require('../wire/reply');
const { check, checkModel, createJob, line: lineShape, readerFor } = require('./read-request');
const { STATUSES, errorBody, publish, renderAnswer, renderFile, renderJob } = require('./render');

const MAX_INLINE_REQUESTS = 10_000;
const LIST_PARAMETERS = new Set(
	'page page_size model agent_id created_after created_by_me status order_by'.split(' '),
);

const fileOf = ({ account, api }, id) =>
	account.findFile(api, id) ?? refuse(404, 'No file matches the given query.');
const jobOf = ({ account, api }, id) =>
	account.findBatch(api, id) ?? refuse(404, 'No batch job matches the given query.');

function upload(call) {
	const { account, api } = call;
	const { fields, file } = parseUpload(call);
	if (fields.purpose !== 'batch') refuse(422, "The purpose must be 'batch'.");
	if (file.content.length > account.limit(api, 'maxBytes')) refuse(413, 'The file is too large.');
	const lines = splitLines(file.content);
	if (lines.length === 0 || !file.filename.endsWith('.jsonl')) refuse(422, 'Invalid file format.');
	return renderFile(account.addFile(api, { ...file, lineCount: lines.length }));
}

function readLines({ account, api }, lines, reader) {
	const customIds = new Set();
	const requests = [];
	const failure = refusalOf(() => {
		for (const bytes of lines) {
			const line = parseObject(bytes);
			check(lineShape, line);
			if (line.custom_id && customIds.has(line.custom_id))
				refuse(422, `Duplicate custom_id: ${line.custom_id}`);
			customIds.add(line.custom_id);
			requests.push(account.readRequest(api, line.custom_id ?? null, line.body, reader));
		}
	});
	return { requests, failure };
}

function create(call) {
	const { account, api } = call;
	const { envelope: body, items } = parseAroundList(call.body, 'requests');
	check(createJob, body);
	const { model, endpoint, input_files: fileIds } = body;
	checkModel(call, model, endpoint);
	const inline = items.length > 0;
	if (inline === Boolean(fileIds))
		refuse(422, 'Exactly one of input_files and requests must be given.');
	const lines = inline
		? items
		: fileIds.flatMap((id) => splitLines(fileOf(call, id).content ?? Buffer.alloc(0)));
	const most = Math.min(account.limit(api, 'maxRequests'), inline ? MAX_INLINE_REQUESTS : Infinity);
	if (lines.length > most)
		refuse(422, `The job has ${lines.length} requests; the maximum is ${most}.`);
	const { requests, failure } = readLines(call, lines, readerFor(model, endpoint));
	if (inline && failure) throw failure;
	if (account.queueWith(api, requests).requests > account.queueLimitRequests) {
		refuse(
			429,
			`The workspace cannot have more than ${account.queueLimitRequests} pending batch requests.`,
		);
	}
	const storeInline = () => {
		const content = Buffer.concat(items.flatMap((item) => [item, Buffer.from('\n')]));
		return account.addFile(api, { content, filename: 'inline.jsonl', lineCount: items.length }).id;
	};
	const fields = { requests, failure, model, endpoint, inline, metadata: body.metadata ?? null };
	const windowMs = (body.timeout_hours ?? 24) * HOUR;
	return renderJob(
		account.addBatch(api, { ...fields, windowMs, inputFileIds: fileIds ?? [storeInline()] }),
	);
}

function get(call, id) {
	const job = jobOf(call, id);
	return renderJob(job, job.inline || call.query.get('inline') === 'true');
}

/** Any parameter that the list does not know filters by metadata. */
function list(call) {
	const { account, api, query } = call;
	const labels = [...query].filter(([name]) => !LIST_PARAMETERS.has(name));
	const after = query.has('created_after') ? Date.parse(query.get('created_after')) : -Infinity;
	if (Number.isNaN(after)) refuse(422, 'created_after should be a valid datetime.');
	const jobs = account
		.batchesAt(api)
		.filter(
			(job) =>
				job.createdAt >= after &&
				job.model === (query.get('model') ?? job.model) &&
				(!query.has('status') || query.getAll('status').includes(STATUSES[job.status])) &&
				labels.every(([name, value]) => job.metadata?.[name] === value),
		);
	if (query.get('order_by') === 'created') jobs.reverse();
	const size = pageSize(call, 'page_size', 100);
	const start = size * Number(query.get('page'));
	return {
		data: jobs.slice(start, start + size).map((job) => renderJob(job)),
		object: 'list',
		total: jobs.length,
	};
}

function cancel(call, id) {
	const job = jobOf(call, id);
	job.cancel();
	return renderJob(job);
}

function deleteJob(call, id) {
	const job = jobOf(call, id);
	if (job.running) refuse(400, 'A job that is still running cannot be deleted.');
	job.deleted = true;
	return { id, object: 'batch', deleted: true };
}

function deleteFile(call, id) {
	call.account.removeFile(fileOf(call, id).id);
	return { id, object: 'file', deleted: true };
}

function ordinary(call, name) {
	const body = parseObject(call.body);
	checkModel(call, body.model, `/v1/${name}`);
	const request = call.account.callOnce(call.api, body, readerFor(body.model, `/v1/${name}`));
	return renderAnswer(request, call.account.idsOf(request));
}

const models = ({ account }) => ({
	object: 'list',
	data: account.modelsOf('mistral').map((id) => ({
		id,
		object: 'model',
		created: 1_790_000_000,
		owned_by: 'mistralai',
		capabilities: {
			completion_chat: purposeOf(id) === 'chat',
			vision: purposeOf(id) === 'chat',
			ocr: id.includes('ocr'),
		},
		name: id,
		max_context_length: 131_072,
		aliases: [],
		deprecation: null,
		type: 'base',
	})),
});

const mistral = {
	name: 'mistral',
	host: /^api\.mistral\.ai$/,
	basePath: '/v1',
	limits: { maxRequests: 100_000, maxBytes: 512_000_000 },
	batchId: (random) => random.uuid(),
	fileId: (random) => random.uuid(),
	authorize({ account, headers }) {
		if (headers.authorization !== `Bearer ${account.apiKey}`) refuse(401, 'Unauthorized');
	},
	errorBody,
	publish,
	routes: [
		['POST', /^\/files$/, 'upload', upload],
		[
			'GET',
			/^\/files\/([^/]+)$/,
			'fileInfo',
			(call, id) => ({ ...renderFile(fileOf(call, id)), deleted: false }),
		],
		['GET', /^\/files\/([^/]+)\/content$/, 'download', (call, id) => Reply.file(fileOf(call, id))],
		['DELETE', /^\/files\/([^/]+)$/, 'deleteFile', deleteFile],
		['POST', /^\/batch\/jobs$/, 'create', create],
		['GET', /^\/batch\/jobs$/, 'list', list],
		['GET', /^\/batch\/jobs\/([^/]+)$/, 'get', get],
		['POST', /^\/batch\/jobs\/([^/]+)\/cancel$/, 'cancel', cancel],
		['DELETE', /^\/batch\/jobs\/([^/]+)$/, 'deleteBatch', deleteJob],
		['POST', /^\/(chat\/completions|embeddings)$/, 'ordinary', ordinary],
		['GET', /^\/models$/, 'models', models],
	],
};

module.exports = { mistral };
