// As much of the Google Sheets API as n8n's node needs to read and update one tab.
const { text } = require('node:stream/consumers');

const SHEETS_HOST = 'sheets.googleapis.com';

/**
 * `rows` is the tab's grid, header first, and may be changed at any time. As in Google Sheets,
 * text that starts with `=` becomes a formula, here `{ formula }`, unless it is written as RAW.
 */
function createFakeSheets({ documentId, title, rows }) {
	function write(range, values, valueInputOption) {
		const [, letter = 'A', number] = /!([A-Z])?(\d+)/.exec(range);
		values.forEach((cells, down) => {
			cells.forEach((value, across) => {
				const isFormula = valueInputOption !== 'RAW' && String(value).startsWith('=');
				const column = letter.charCodeAt(0) - 'A'.charCodeAt(0) + across;
				(rows[number - 1 + down] ??= [])[column] = isFormula ? { formula: value } : value;
			});
		});
	}

	function answer(method, { pathname, searchParams }, body) {
		const path = decodeURIComponent(pathname).replace(`/v4/spreadsheets/${documentId}`, '');
		if (method === 'GET' && path === '') return { sheets: [{ properties: { sheetId: 0, title } }] };
		if (method === 'GET' && path === `/values/'${title}'`) {
			return { values: rows.map((row) => Array.from(row, (cell) => cell ?? '')) };
		}
		if (method === 'PUT' && path.startsWith(`/values/${title}!`)) {
			write(path, body.values, searchParams.get('valueInputOption'));
			return {};
		}
		if (method === 'POST' && path === '/values:batchUpdate') {
			for (const { range, values } of body.data) write(range, values, body.valueInputOption);
			return {};
		}
	}

	async function handler(request, response) {
		const url = new URL(request.url, `https://${SHEETS_HOST}`);
		const reply = answer(request.method, url, JSON.parse((await text(request)) || '{}'));
		const error = { message: `No route for ${request.method} ${request.url}` };
		response.writeHead(reply ? 200 : 404, { 'content-type': 'application/json' });
		response.end(JSON.stringify(reply ?? { error }));
	}

	return { rows, handler };
}

module.exports = { createFakeSheets, SHEETS_HOST };
