const { stripVTControlCharacters } = require('node:util');

const MAX_ROWS = 20;
const MAX_CHARACTERS = 100;

function oneLine(text) {
	const characters = [...stripVTControlCharacters(String(text ?? '')).replace(/\s+/g, ' ')];
	return (
		characters.slice(0, MAX_CHARACTERS).join('') + (characters.length > MAX_CHARACTERS ? '…' : '')
	);
}

/** Prints the first rows as they went in and as they came out, then a count of all by status. */
function printRows(inputs, outputs, column) {
	outputs.slice(0, MAX_ROWS).forEach(({ json: { output, llmBatch } }, i) => {
		const reason = llmBatch.error?.message ?? llmBatch.error;
		console.log(`\n${i + 1}. ${oneLine(inputs[i].json[column]) || '(blank)'}`);
		console.log(`   ${llmBatch.status}: ${oneLine(output ?? reason ?? 'not sent')}`);
	});
	if (outputs.length > MAX_ROWS)
		console.log(`\nAnd ${outputs.length - MAX_ROWS} more. --open shows them all.`);

	const byStatus = Object.entries(Object.groupBy(outputs, ({ json }) => json.llmBatch.status));
	const counts = byStatus.map(([status, rows]) => `${rows.length} ${status}`).join(', ');
	console.log(`\n${inputs.length} rows in, ${outputs.length} rows out: ${counts}.`);
}

module.exports = { printRows };
