/** A reply whose body is `content` (bytes) or `lines` (the strings of a JSONL file). */
class Reply {
	constructor({ status = 200, headers = {}, content, lines }) {
		Object.assign(this, { status, headers, content, lines });
	}

	static json(value, { status, headers } = {}) {
		return new Reply({
			status,
			headers: { 'content-type': 'application/json', ...headers },
			content: Buffer.from(JSON.stringify(value)),
		});
	}

	static file({ content, lines }, contentType = 'application/octet-stream') {
		return new Reply({ headers: { 'content-type': contentType }, content, lines: lines?.() });
	}
}

module.exports = { Reply };
