const { answerFor } = require('../../fake-vendor');

const makeRows = (count, label = 'row') =>
	Array.from({ length: count }, (_, id) => ({ id, text: `${label} ${id}` }));

/** The JSON of the items on a node's first output. */
const jsonOf = (execution, node) => execution.outputs[node][0].map(({ json }) => json);

const hintsOf = (execution, node = 'Run') => execution.hints[node].map(({ message }) => message);

/** The same rows in the same order, each with its own answer. */
function expectAnswered(actual, rows) {
	const expected = rows.map((row) => ({ ...row, output: answerFor(row.text) }));
	expect(actual).toMatchObject(expected);
}

/** The node `After` got every row, answered, and traced it back to its own input item. */
function expectDelivered(execution, rows) {
	expect({ status: execution.status, error: execution.error?.message }).toEqual({
		status: 'success',
	});
	const paired = rows.map((row) => ({ ...row, paired: row.text }));
	expectAnswered(jsonOf(execution, 'After'), paired);
}

/** The vendor billed each row exactly `times`, and nothing else. */
function expectBilled(vendor, rows, times = 1) {
	const expected = new Map();
	for (const { text } of rows) expected.set(text, (expected.get(text) ?? 0) + times);
	expect(Object.fromEntries(vendor.billed)).toEqual(Object.fromEntries(expected));
}

module.exports = { expectAnswered, expectBilled, expectDelivered, hintsOf, jsonOf, makeRows };
