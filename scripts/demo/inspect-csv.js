// Finds the settings with which n8n's Extract From File node, built on the same parser, reads a CSV.
const { parse } = require('csv-parse/sync');
const { UsageError } = require('./usage-error');

const DELIMITERS = [',', ';', '\t', '|'];
const TEXT_NAME = /^(text|message|body|content|comment|review|description|question|prompt)s?$/i;

const HEADER_FIRST = 'The first line must be the header, naming every column.';

const list = (values) => values.map((value) => JSON.stringify(value)).join(', ');

function read(bytes, options) {
	try {
		const records = parse(bytes, {
			bom: true,
			skip_empty_lines: true,
			relax_quotes: true,
			...options,
		});
		return { ...options, records };
	} catch (error) {
		return { ...options, error };
	}
}

/** The line on which a table starts below a title or notes, which would else pass for one column. */
function findLowerTable(bytes) {
	const isTable = ({ records = [] }) => records.length === 3 && records[0].length > 1;
	return [2, 3, 4, 5, 6].find((fromLine) =>
		DELIMITERS.some((delimiter) => isTable(read(bytes, { delimiter, fromLine, to: 3 }))),
	);
}

/** The one reading under which every line has as many cells as the header. */
function chooseReading(bytes, given) {
	// Excel takes the delimiter from a first line such as `sep=;`.
	const declared = /^sep=(.)$/i.exec(read(bytes, { delimiter: '\0', to: 1 }).records?.[0]?.[0]);
	const fromLine = declared ? 2 : 1;
	const named = given ?? declared?.[1];
	const delimiters = named ? [named] : DELIMITERS;

	const inHeader = delimiters.filter(
		(delimiter) => read(bytes, { delimiter, fromLine, to: 1 }).records?.[0]?.length > 1,
	);
	const tableLine = inHeader.length === 0 && !named && findLowerTable(bytes);
	if (tableLine) {
		throw new UsageError(
			`A table seems to start on line ${tableLine}. ${HEADER_FIRST} For a file of one column, pass --delimiter '|'.`,
		);
	}
	const readings = (inHeader.length > 0 ? inHeader : delimiters).map((delimiter) =>
		read(bytes, { delimiter, fromLine }),
	);
	const fitting = readings.filter(({ records }) => records);
	if (fitting.length === 0)
		throw new UsageError(`The file is not valid CSV. ${readings[0].error.message}`);
	if (fitting.length > 1 && inHeader.length > 0) {
		const choices = list(fitting.map(({ delimiter }) => delimiter));
		throw new UsageError(`The delimiter could be any of ${choices}. Name it with --delimiter.`);
	}
	return fitting[0];
}

/** A column with a telling name, or else the one that holds the most letters. */
function chooseColumn(header, rows) {
	const columns = header.map((name, i) => ({
		name,
		letters: rows.reduce((sum, row) => sum + (row[i].match(/\p{L}/gu)?.length ?? 0), 0),
	}));
	const named = columns.filter(({ name, letters }) => letters > 0 && TEXT_NAME.test(name.trim()));
	return (named.length > 0 ? named : columns).sort((a, b) => b.letters - a.letters)[0].name;
}

/** Returns `{ delimiter, fromLine, column }`, or says what is unclear about the file. */
function inspectCsv(bytes, { delimiter: givenDelimiter, column: givenColumn } = {}) {
	const { delimiter, fromLine, records } = chooseReading(bytes, givenDelimiter);
	const [header, ...rows] = records;
	if (rows.length === 0) throw new UsageError('The file needs a header line and at least one row.');
	if (records.some((record) => record.some((cell) => cell.includes('\ufffd')))) {
		throw new UsageError('The file is not UTF-8 text. Save it as "CSV UTF-8" and try again.');
	}

	const column = givenColumn ?? chooseColumn(header, rows);
	if (!header.includes(column)) {
		throw new UsageError(`There is no column ${list([column])}. The file has ${list(header)}.`);
	}
	if (column === '') throw new UsageError(`The column with the text has no name. ${HEADER_FIRST}`);
	if (header.indexOf(column) !== header.lastIndexOf(column)) {
		throw new UsageError(`Two columns are named ${list([column])}. Rename one of them.`);
	}
	return { delimiter, fromLine, column };
}

module.exports = { inspectCsv };
