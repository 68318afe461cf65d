const { isUtf8 } = require('node:buffer');
const Papa = require('papaparse');
const { UsageError } = require('./usage-error');

const TEXT_NAME = /^(text|message|body|content|comment|review|description|question|prompt)s?$/i;
const PLAIN_NAME = /^\p{L}[\p{L}\p{M}\p{N} _.()-]{0,39}(?<!\.)$/u;
const LAYOUT = 'The first line must name every column. --delimiter names an unusual delimiter.';

const list = (values) => values.map((value) => JSON.stringify(value)).join(', ');

function readRecords(bytes, delimiter) {
	const text = bytes.toString().replace(/\r\n?/g, '\n');
	const transform = (cell) => cell.trim();
	const { data, errors } = Papa.parse(text, { delimiter, transform, skipEmptyLines: 'greedy' });
	const uneven = data.findIndex((cells) => cells.length !== data[0].length);
	const fault =
		errors.find(({ type }) => type === 'Quotes')?.message ??
		(uneven > 0 && `Row ${uneven + 1} has ${data[uneven].length} cells, not ${data[0].length}`);
	if (fault) throw new UsageError(`The file is not valid CSV. ${fault}.\n${LAYOUT}`);
	return data;
}

/** The column to summarise: one with a telling name, or else the one that holds the most letters. */
function chooseColumn(header, rows) {
	const columns = header
		.map((name, i) => ({
			name,
			letters: rows.reduce((sum, row) => sum + (row[i].match(/\p{L}/gu)?.length ?? 0), 0),
		}))
		.filter(({ letters }) => letters > 0)
		.sort((a, b) => b.letters - a.letters);
	const named = columns.find(({ name }) => TEXT_NAME.test(name));
	if (named) return named.name;
	// Odd names suggest that the first line is a title or a row, and then a guess would be wrong.
	if (columns.length > 0 && columns.every(({ name }) => PLAIN_NAME.test(name)))
		return columns[0].name;
	throw new UsageError(
		`It is unclear which of the columns ${list(header)} holds the text. Name it with --column.\n${LAYOUT}`,
	);
}

/**
 * Returns the `column` to summarise and the rows as plain CSV `text`. n8n gets that text in place
 * of the file, so it cannot read other rows than those that were checked here.
 */
function readCsv(bytes, options = {}) {
	if (!isUtf8(bytes) || bytes.includes(0)) {
		throw new UsageError('The file is not UTF-8 text. Save it as "CSV UTF-8" and try again.');
	}
	const [header, ...rows] = readRecords(bytes, options.delimiter);
	if (rows.length === 0) throw new UsageError('The file needs a header line and at least one row.');

	const column = options.column?.trim() ?? chooseColumn(header, rows);
	if (!header.includes(column)) {
		throw new UsageError(
			`There is no column ${list([column])}. The file has ${list(header)}.\n${LAYOUT}`,
		);
	}
	if (header.indexOf(column) !== header.lastIndexOf(column)) {
		throw new UsageError(`Two columns are named ${list([column])}. Rename one of them.`);
	}
	return { column, text: Papa.unparse([header, ...rows], { quotes: true }) };
}

module.exports = { readCsv };
