const { refuse } = require('../api-error');
const { parseUpload } = require('../wire/multipart');
const { cursorPage, pageSize } = require('../wire/paging');
const { Reply } = require('../wire/reply');
const { unixSeconds } = require('../wire/time');

const LONGEST_LIFE_SECONDS = 2_592_000;

const renderFile = (file) => ({
	object: 'file',
	id: file.id,
	purpose: file.purpose,
	filename: file.filename,
	bytes: file.bytes,
	created_at: unixSeconds(file.createdAt),
	expires_at: Number.isFinite(file.expiresAt) ? unixSeconds(file.expiresAt) : null,
	status: file.pending ? 'pending' : 'processed',
	status_details: null,
});

const fileOf = ({ account, api }, id) =>
	account.findFile(api, id) ?? refuse(404, `No such File object: ${id}`, { param: 'id' });

/** Checks a requested expiry, and gives it in milliseconds. */
function fileLife(api, anchor, seconds) {
	if (anchor === undefined && seconds === undefined) return api.defaultFileLifeMs;
	if (
		anchor !== 'created_at' ||
		!(seconds >= api.shortestFileLifeSeconds && seconds <= LONGEST_LIFE_SECONDS)
	) {
		refuse(
			400,
			`The expiry must be from ${api.shortestFileLifeSeconds} to ${LONGEST_LIFE_SECONDS} seconds after 'created_at'.`,
			{ param: 'expires_after' },
		);
	}
	return seconds * 1000;
}

function upload(call) {
	const { account, api } = call;
	const { fields, file } = parseUpload(call);
	api.checkRouting?.(
		call.headers['x-litellm-model'] ??
			fields.target_model_names ??
			fields.model ??
			call.query.get('model'),
	);
	if (fields.purpose !== 'batch')
		refuse(400, `Invalid value for 'purpose': '${fields.purpose}'.`, { param: 'purpose' });
	if (!file.filename.endsWith('.jsonl'))
		refuse(400, 'Invalid file format for Batch API. Must be .jsonl');
	const maxBytes = account.limit(api, 'maxBytes');
	if (file.content.length > maxBytes)
		refuse(413, `The file is too large: the maximum is ${maxBytes} bytes.`);
	const expiry = (name) =>
		fields[`expires_after[${name}]`] ??
		(api.dottedFields ? fields[`expires_after.${name}`] : undefined);
	const expiresAt = account.time() + fileLife(api, expiry('anchor'), expiry('seconds'));
	return renderFile(account.addFile(api, { ...file, expiresAt, pending: api.processesUploads }));
}

function fileInfo(call, id) {
	return renderFile(Object.assign(fileOf(call, id), { pending: false }));
}

function listFiles(call) {
	const { account, api, query } = call;
	const files = account.files.filter(
		(file) =>
			account.findFile(api, file.id) && file.purpose === (query.get('purpose') ?? file.purpose),
	);
	if (query.get('order') !== 'asc') files.reverse();
	const size = pageSize(call, 'limit', 10_000, 10_000);
	return { object: 'list', ...cursorPage(files, { size, after: query.get('after') }, renderFile) };
}

function deleteFile(call, id) {
	call.account.removeFile(fileOf(call, id).id);
	return { object: 'file', deleted: true, id };
}

const fileRoutes = [
	['POST', /^\/files$/, 'upload', upload],
	['GET', /^\/files$/, 'listFiles', listFiles],
	['GET', /^\/files\/([^/]+)$/, 'fileInfo', fileInfo],
	['GET', /^\/files\/([^/]+)\/content$/, 'download', (call, id) => Reply.file(fileOf(call, id))],
	['DELETE', /^\/files\/([^/]+)$/, 'deleteFile', deleteFile],
];

module.exports = { fileRoutes, fileLife };
