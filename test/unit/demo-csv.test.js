const { parse } = require('csv-parse/sync');
const { readCsv } = require('../../scripts/demo/read-csv');
const { UsageError } = require('../../scripts/demo/usage-error');

const TABLE = 'id,message\n1,The 27" lid is broken\n2,"Late, and wet"\n3,Café\n';
const SEMICOLONS = 'id;message\n1;The 27" lid is broken\n2;Late, and wet\n3;Café\n';
const ROWS = [
	{ id: '1', message: 'The 27" lid is broken' },
	{ id: '2', message: 'Late, and wet' },
	{ id: '3', message: 'Café' },
];

const read = (content, options) => readCsv(Buffer.from(content), options);

test.each([
	['plain', TABLE, {}],
	['with a byte-order mark and CRLF', `\ufeff${TABLE.replaceAll('\n', '\r\n')}`, {}],
	['with mixed line ends', TABLE.replace('\n', '\r\n'), {}],
	['with blank lines and empty rows', TABLE.replaceAll('\n', '\n\n \n,\n'), {}],
	['with semicolons', SEMICOLONS, {}],
	['with a delimiter that is named', SEMICOLONS.replaceAll(';', '~'), { delimiter: '~' }],
	['with tabs', SEMICOLONS.replaceAll(';', '\t'), {}],
])('the demo gives n8n the same rows from a CSV: %s', (_form, content, options) => {
	const { column, text } = read(content, options);
	// n8n's Extract From File uses this parser, with no option that forgives anything.
	expect([column, parse(text, { columns: true })]).toEqual(['message', ROWS]);
});

test.each([
	['by its name', 'customer,Text\nAlexandra Example,Hi\n', {}, 'Text'],
	['by its letters', 'city,complaint,comments\nOslo,The lid is broken,2\n', {}, 'complaint'],
	['as it is told', TABLE, { column: 'id' }, 'id'],
])('the demo chooses the column %s', (_way, content, options, column) => {
	expect(read(content, options).column).toBe(column);
});

test.each([
	['a title above the header', `Tickets\n${TABLE}`, 'first line must name every column'],
	['a padded title', `Tickets,\n${TABLE}`, 'first line must name every column'],
	['no header', '1,The lid is broken.\n2,Late\n', 'first line must name every column'],
	['a row with a cell too many', `${TABLE}4,Red, not blue\n`, 'Row 5'],
	['a quote that is never closed', `${TABLE}4,"Red\n5,Blue\n`, /quote/i],
	['two columns of one name', 'text,text\na,b\n', 'Two columns'],
	['only a header', 'id,message\n', 'at least one row'],
	['Windows-1252 text', Buffer.from(TABLE, 'latin1'), 'not UTF-8'],
	['UTF-16 text', Buffer.from('text\nBroken\n', 'utf16le'), 'not UTF-8'],
])('the demo refuses a file with %s, and says why', (_form, content, reason) => {
	expect(() => read(content)).toThrow(UsageError);
	expect(() => read(content)).toThrow(reason);
});

test('the demo lists the columns when told one that is not there', () => {
	expect(() => read(TABLE, { column: 'text' })).toThrow('The file has "id", "message"');
});
