const { crc32 } = require('node:zlib');

/** A ZIP archive of uncompressed files. */
function zip(files) {
	const numbers = (size, ...values) =>
		Buffer.concat(
			values.map((value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, size)),
		);
	const entries = [];
	const directory = [];
	let offset = 0;
	for (const [name, text] of Object.entries(files)) {
		const data = Buffer.from(text);
		const header = [
			numbers(2, 20, 0, 0, 0, 33),
			numbers(4, crc32(data), data.length, data.length),
			numbers(2, name.length, 0),
		];
		const entry = Buffer.concat([numbers(4, 0x04034b50), ...header, Buffer.from(name), data]);
		directory.push(
			numbers(4, 0x02014b50),
			numbers(2, 20),
			...header,
			numbers(2, 0, 0, 0),
			numbers(4, 0, offset),
			Buffer.from(name),
		);
		entries.push(entry);
		offset += entry.length;
	}
	const listing = Buffer.concat(directory);
	const end = [
		numbers(4, 0x06054b50),
		numbers(2, 0, 0, entries.length, entries.length),
		numbers(4, listing.length, offset),
		numbers(2, 0),
	];
	return Buffer.concat([...entries, listing, ...end]);
}

const OFFICE = 'application/vnd.openxmlformats-officedocument';

/** A paragraph in Word's XML, where a line feed is a line break. */
const paragraph = (text) =>
	`<w:p><w:r><w:t>${text.replaceAll('&', '&amp;').replaceAll('\n', '</w:t><w:br/><w:t>')}</w:t></w:r></w:p>`;

const table = (rows) =>
	`<w:tbl>${rows.map((cells) => `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join('')}</w:tr>`).join('')}</w:tbl>`;

/** A Word document. Each block is a paragraph's text, or a table's rows. */
const tinyDocx = (...blocks) =>
	zip({
		'[Content_Types].xml': `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="${OFFICE}.wordprocessingml.document.main+xml"/></Types>`,
		'word/document.xml': `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${blocks.map((block) => (Array.isArray(block) ? table(block) : paragraph(block))).join('')}</w:body></w:document>`,
	});

module.exports = { tinyDocx, zip };
