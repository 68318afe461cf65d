const { refuse } = require('../api-error');

const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'];
const PDF_TYPE = 'application/pdf';

/** Checks bytes sent in base64 and gives the attachment. */
function inlineAttachment(
	kind,
	mimeType,
	base64,
	{ imageTypes = IMAGE_TYPES, maxBytes = Infinity } = {},
) {
	if (kind === 'pdf' ? mimeType !== PDF_TYPE : !imageTypes.includes(mimeType)) {
		refuse(400, `Unsupported MIME type for this part: '${mimeType}'.`, { code: 'invalid_value' });
	}
	// Decoding skips what is not base64, so the length gives it away.
	const bytes = Buffer.from(base64, 'base64').length;
	if (bytes === 0 || base64.length % 4 !== 0 || bytes !== Buffer.byteLength(base64, 'base64')) {
		refuse(400, `The ${kind} data is not valid base64.`, { code: 'invalid_base64' });
	}
	if (bytes > maxBytes)
		refuse(400, `The ${kind} exceeds the maximum: ${bytes} bytes > ${maxBytes} bytes.`);
	return { kind, mimeType, base64 };
}

function linkedAttachment(kind, url) {
	if (!/^https?:\/\/./.test(url))
		refuse(400, `Expected a valid URL for the ${kind}.`, { code: 'invalid_value' });
	return { kind, url };
}

/** An attachment given as a `data:` URL or, where `linkable`, as a link. */
function attachmentAt(kind, url, { linkable = true, ...limits } = {}) {
	const header = /^data:([^;,]+);base64,/.exec(url);
	if (header) return inlineAttachment(kind, header[1], url.slice(header[0].length), limits);
	if (!linkable)
		refuse(400, `Expected a base64 data URL for the ${kind}.`, { code: 'invalid_value' });
	return linkedAttachment(kind, url);
}

module.exports = { PDF_TYPE, attachmentAt, inlineAttachment, linkedAttachment };
