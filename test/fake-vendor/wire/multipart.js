const { refuse } = require('../api-error');

/** Reads a multipart upload into its text fields and the part named `file`, without copying it. */
function parseUpload({ headers, body }) {
	const boundary = /^multipart\/form-data;.*boundary="?([^";]+)/i.exec(
		headers['content-type'] ?? '',
	)?.[1];
	if (!boundary) refuse(415, 'The request must be multipart/form-data with a boundary.');
	const delimiter = `\r\n--${boundary}`;
	const fields = {};
	let file;
	let at = body.indexOf(`--${boundary}`) + delimiter.length - 2;
	while (body.toString('latin1', at, at + 2) !== '--') {
		const start = body.indexOf('\r\n\r\n', at) + 4;
		const end = body.indexOf(delimiter, start);
		if (start < 4 || end < 0) refuse(400, 'The multipart body is incomplete.');
		const head = body.toString('utf8', at, start);
		const name = /; name="([^"]*)"/.exec(head)?.[1];
		const filename = /; filename="([^"]*)"/.exec(head)?.[1];
		if (name === 'file' && filename) file = { filename, content: body.subarray(start, end) };
		else fields[name] = body.toString('utf8', start, end);
		at = end + delimiter.length;
	}
	if (!file) refuse(400, "'file' is a required property", { param: 'file' });
	return { fields, file };
}

module.exports = { parseUpload };
