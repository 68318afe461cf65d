const { refuse } = require('../api-error');
const { HOUR } = require('../batch');
const { MIXED } = require('../random');
const { parseObject } = require('../wire/json');
const { Reply } = require('../wire/reply');
const { camelCased } = require('./read-request');
const { renderFile } = require('./render');

const CHUNK_GRANULARITY = 8 * 1024 * 1024;
const LONGEST_ID = 40;

/** Google does not say whether a file is missing or someone else's. */
const fileNamed = ({ account, api }, name) =>
	account.findFile(api, name) ??
	refuse(
		403,
		`You do not have permission to access the File ${name.replace('files/', '')} or it may not exist.`,
	);

/** A result file's id is too long for every call but the download. */
function uploadNamed(call, id) {
	if (id.length > LONGEST_ID)
		refuse(400, `File ID (name excluding 'files/') cannot be more than ${LONGEST_ID} characters.`);
	return fileNamed(call, `files/${id}`);
}

function startUpload({ account, api, headers, body, root }) {
	if (
		headers['x-goog-upload-protocol'] !== 'resumable' ||
		headers['x-goog-upload-command'] !== 'start'
	) {
		refuse(400, 'A resumable upload begins with the protocol "resumable" and the command "start".');
	}
	const declared = Number(headers['x-goog-upload-header-content-length']);
	if (declared > account.limit(api, 'maxBytes')) refuse(413, 'The file is too large.');
	const id = account.random.token(40, MIXED);
	account.uploads.set(id, {
		declared,
		filename: body.length > 0 ? camelCased(parseObject(body)).file?.displayName : undefined,
		mimeType: headers['x-goog-upload-header-content-type'],
		chunks: [],
		received: 0,
	});
	return new Reply({
		headers: {
			'x-goog-upload-url': `${root}/upload/v1beta/files?upload_id=${id}&upload_protocol=resumable`,
			'x-goog-upload-status': 'active',
			'x-goog-upload-chunk-granularity': String(CHUNK_GRANULARITY),
		},
	});
}

function continueUpload({ account, api, headers, query, body, root }) {
	const upload =
		account.uploads.get(query.get('upload_id')) ?? refuse(404, 'There is no such upload.');
	if (upload.file) refuse(400, 'Upload has already been terminated.');
	const commands = (headers['x-goog-upload-command'] ?? '').split(/,\s*/);
	const final = commands.includes('finalize');
	if (!final && !commands.includes('upload')) refuse(400, 'The upload command is missing.');
	if (headers['x-goog-upload-offset'] !== String(upload.received)) {
		refuse(400, `The upload offset must be ${upload.received}.`);
	}
	if (!final && body.length % CHUNK_GRANULARITY !== 0) {
		refuse(400, `A chunk that is not the last must be a multiple of ${CHUNK_GRANULARITY} bytes.`);
	}
	const size = upload.received + body.length;
	if (final && upload.declared >= 0 && size !== upload.declared) {
		refuse(400, `The upload has ${size} bytes, but ${upload.declared} were declared.`);
	}
	upload.chunks.push(body);
	upload.received = size;
	if (!final) return new Reply({ headers: { 'x-goog-upload-status': 'active' } });

	const chunks = upload.chunks.splice(0);
	const file = account.addFile(api, {
		content: chunks.length === 1 ? chunks[0] : Buffer.concat(chunks),
		filename: upload.filename,
		mimeType: upload.mimeType,
		expiresAt: account.time() + 48 * HOUR,
	});
	upload.file = file.id;
	return Reply.json(
		{ file: renderFile(file, root) },
		{ headers: { 'x-goog-upload-status': 'final' } },
	);
}

function download(call, id) {
	const file = fileNamed(call, `files/${id}`);
	if (file.content) refuse(400, 'Only GENERATED files can be downloaded.');
	return call.query.get('alt') === 'media' ? Reply.file(file) : {};
}

function deleteFile(call, id) {
	call.account.removeFile(uploadNamed(call, id).id);
	return {};
}

const fileRoutes = [
	[
		'POST',
		/^\/upload\/v1(?:beta)?\/files$/,
		'upload',
		continueUpload,
		(query) => query.has('upload_id'),
	],
	['POST', /^\/upload\/v1(?:beta)?\/files$/, 'uploadStart', startUpload],
	['GET', /^(?:\/download)?\/v1(?:beta)?\/files\/([^/:]+):download$/, 'download', download],
	[
		'GET',
		/^\/v1(?:beta)?\/files\/([^/:]+)$/,
		'fileInfo',
		(call, id) => renderFile(uploadNamed(call, id), call.root),
	],
	['DELETE', /^\/v1(?:beta)?\/files\/([^/:]+)$/, 'deleteFile', deleteFile],
];

module.exports = { fileNamed, fileRoutes };
