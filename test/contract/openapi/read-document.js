const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const yaml = require('js-yaml');

function readDocument(file) {
	const text = readFileSync(join(process.env.OPENAPI_FOLDER, file), 'utf8');
	return file.endsWith('.yaml') ? yaml.load(text) : JSON.parse(text);
}

module.exports = { readDocument };
