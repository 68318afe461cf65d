const { inspectCsv } = require('../../scripts/demo/inspect-csv');

const TABLE = 'id,message\n1,The lid is broken\n2,"Late, and wet"\n3,Wrong colour\n';
const inspect = (text, options) => inspectCsv(Buffer.from(text), options);

test.each([
	['plain', TABLE, ','],
	['with a byte-order mark and CRLF', `\ufeff${TABLE.replaceAll('\n', '\r\n')}`, ','],
	['with semicolons', 'id;message\n1;Late, and wet\n2;Broken\n', ';'],
])('the demo finds the text column of a CSV: %s', (_form, text, delimiter) => {
	expect(inspect(text)).toEqual({ delimiter, fromLine: 1, column: 'message' });
});

test('the demo reads one column of sentences with unquoted commas', () => {
	const { column, delimiter } = inspect('text\nLate, and wet\nBroken\nRed, not blue, again\n');
	expect(column).toBe('text');
	expect(delimiter).not.toBe(',');
});

test.each([
	['notes', `# Source: export\n${TABLE}`, 'start on line 2'],
	['a Markdown fence', `\`\`\`csv\n${TABLE}\`\`\`\n`, 'start on line 2'],
	['a padded title', `Tickets,\n${TABLE}`, 'must be the header'],
])('the demo refuses a table below %s, and says why', (_form, text, reason) => {
	expect(() => inspect(text)).toThrow(reason);
});
