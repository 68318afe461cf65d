// Where an answer goes in its row, and what becomes of the values that the row already had.
const { answerFor } = require('../fake-vendor');
const { billed, current, operate, refuseBadRows, run, submit } = require('./harness');

const answer = answerFor('one');
const toErrorOutput = { node: { onError: 'continueErrorOutput' } };
const shaped = async (options, row) =>
	(await run({ options: { metadata: 'none', ...options } }, [row])).json[0];
const asColumns = (example, options) => ({
	outputType: 'jsonExample',
	jsonExample: JSON.stringify(example),
	options: { outputPlacement: 'columns', metadata: 'none', ...options },
});

describe('a dotted name', () => {
	test.each([
		['response.text', {}, { response: { text: answer } }],
		['response.text', { response: { id: 7 } }, { response: { id: 7, text: answer } }],
		['response.text', { response: null }, { response: { text: answer } }],
		['choices[0].message.content', {}, { choices: [{ message: { content: answer } }] }],
		['notes.1', { notes: ['a', 'b', 'c'] }, { notes: ['a', answer, 'c'] }],
		['year.2027', {}, { year: { 2027: answer } }],
		['["a.b"]', {}, { 'a.b': answer }],
		['a.b', { 'a.b': '' }, { 'a.b': answer }],
		['No.', {}, { 'No.': answer }],
		['Total (incl. VAT)', {}, { 'Total (incl. VAT)': answer }],
		['Price [USD]', {}, { 'Price [USD]': answer }],
		['constructor.prototype.x', {}, { constructor: { prototype: { x: answer } } }],
	])('%s in a row with %j', async (outputField, own, expected) => {
		const json = await shaped({ outputField }, { text: 'one', ...own });
		expect(JSON.stringify(json)).toBe(JSON.stringify({ text: 'one', ...expected }));
		expect({}.x).toBeUndefined();
	});

	test('shares its parent with the metadata, and leaves the input item as it was', async () => {
		const options = { outputField: 'ai.text', metadataField: 'ai.status', metadata: 'status' };
		const { json, outputs } = await run({ options }, [{ text: 'one', ai: { own: 1 } }]);
		expect(json[0].ai).toEqual({ own: 1, text: answer, status: 'success' });
		expect(outputs.Source[0][0].json.ai).toEqual({ own: 1 });
	});

	test('selects a nested input field, a column with a dot, and one with hidden characters', async () => {
		const kept = { 'a.b': 1, '\uFEFFid': 2, 'Key ': 3 };
		const row = { text: 'one', user: { id: 4, mail: 'm', name: 'n' }, ...kept };
		expect(await shaped({ inputFields: 'user.id, user.mail, a.b, id, Key' }, row)).toEqual({
			user: { id: 4, mail: 'm' },
			...kept,
			output: answer,
		});
	});

	test.each([
		[{ outputField: '__proto__.x' }, "'Output Field' must be a field name"],
		[{ metadataField: 'a["__proto__"].x' }, "'Metadata Field' must be a field name"],
		[{ inputFields: 'user.__proto__' }, "names 'user.__proto__', which no row has"],
		[{ inputFields: 'user.nmae' }, "names 'user.nmae', which no row has"],
		[{ outputField: 'llmBatch.text' }, 'neither may lie inside the other'],
		[{ metadataField: 'output.about' }, 'neither may lie inside the other'],
	])('%j is refused before spending', async (options, message) => {
		const { error } = await run({ options }, [{ text: 'one', user: { name: 'n' } }]);
		expect(error.message).toContain(message);
		expect(billed()).toEqual({});
	});

	test("metadata inside one of the answer's columns is refused", async () => {
		const options = { metadata: 'full', metadataField: 'label.about' };
		const { error } = await run(asColumns({ label: 'x' }, options), [{ text: 'one' }]);
		expect(error.message).toContain("The answer has a field 'label'");
	});
});

describe('a row without an answer keeps what it had', () => {
	beforeEach(refuseBadRows);

	test.each([
		[{}, { output: 'by hand' }],
		[{ outputField: 'ai.text' }, { ai: { text: 'by hand', own: 1 } }],
		[{ outputField: 'ai.text' }, { ai: 'a text' }],
	])('with %j, %j', async (options, own) => {
		const rows = [{ text: 'one' }, { text: 'bad', ...own }];
		const { json } = await run({ options: { metadata: 'none', ...options } }, rows);
		expect(json[1]).toEqual(rows[1]);
	});

	test('in a column that is written back although it is not selected', async () => {
		const rows = [
			{ id: 1, text: 'one' },
			{ id: 2, text: 'bad', category: 'by hand' },
		];
		const { json } = await run(asColumns({ category: 'x', n: 1 }, { inputFields: 'id' }), rows);
		expect(json[1]).toEqual({ id: 2, category: 'by hand', n: null });
	});

	test('when the whole node fails under Continue', async () => {
		const rows = [{ text: 'one', category: 'by hand' }];
		const settings = { node: { onError: 'continueRegularOutput' }, credential: { apiKey: 'no' } };
		expect((await run(asColumns({ category: 'x' }), rows, settings)).json).toEqual(rows);
	});
});

describe('replacing an input value', () => {
	const warnings = ({ messages = [] }) => messages.filter((text) => text.includes('replaced'));

	test('with a column of the answer is warned of, by name', async () => {
		current.vendor.answer = () => ({ json: { id: 99, same: 5, blank: 'x', zero: 1 } });
		const parameters = asColumns({ id: 1, same: 1, blank: 'x', zero: 1 });
		const result = await run(parameters, [{ id: 1, text: 'one', same: '5', blank: ' ', zero: 0 }]);
		expect(warnings(result)).toEqual([expect.stringContaining("in 'id', 'zero' were replaced")]);
	});

	test.each([
		[{}, { output: 'of an agent' }, ["'output'"]],
		[{ outputField: 'response.text' }, { response: 'a text' }, ["'response'"]],
		[{ metadataField: 'tags.status' }, { tags: ['a'] }, ["'tags'"]],
		[{ outputField: 'text' }, {}, []],
		[{ outputField: 'output' }, { output: 'old' }, []],
		[{ includeInputFields: 'none' }, { output: 'old' }, []],
		[{}, { llmBatch: { status: 'success' } }, []],
	])('with %j in a row with %j warns of %j', async (options, own, names) => {
		const result = await run({ options }, [{ text: 'one', ...own }]);
		expect(warnings(result)).toEqual(names.map((name) => expect.stringContaining(name)));
	});

	test('is warned of by Get Results too', async () => {
		const job = await submit([{ text: 'one', output: 'old' }]);
		expect(warnings(await operate('getResults', [job]))).toHaveLength(1);
	});
});

describe("on the error output, a row's own", () => {
	test.each(['error', 'message', 'details'])('%s is in details.input', async (name) => {
		refuseBadRows();
		const row = { text: 'bad', [name]: 'mine' };
		const { failed } = await run({}, [{ text: 'one' }, row], toErrorOutput);
		expect(failed[0].json).toMatchObject({
			text: 'bad',
			error: expect.stringContaining('Not allowed'),
			details: { status: 'error', input: row },
		});
	});

	test.each(['run', 'submit'])('error is there too when %s fails as a whole', async (operation) => {
		const row = { text: 'one', error: 'mine', details: 'mine too' };
		const settings = { ...toErrorOutput, credential: { apiKey: 'no' } };
		const { failed } = await operate(operation, [row], {}, settings);
		expect(failed[0].json.details.input).toEqual(row);
	});
});
