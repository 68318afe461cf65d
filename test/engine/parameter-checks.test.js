const { billed, current, operate, rowsOf, run, sentRequests } = require('./harness');

const rows = [
	{ id: 1, text: 'one', lang: 'de', imageUrl: 'https://example.com/1.png', done: '', cap: 100 },
	{ id: 2, text: 'two', lang: 'fr', imageUrl: 'https://example.com/2.png', done: '', cap: 200 },
];
const statuses = (json) => json.map(({ llmBatch }) => llmBatch.status);
const fields = (field) => ({
	outputType: 'fields',
	fields: { values: [{ name: 'category', ...field }] },
});

describe('refuses before any vendor call', () => {
	test.each([
		[{ prompt: '=Classify {{ text }}' }, "'Prompt' holds {{ text }}"],
		[{ prompt: 'Classify {{ text }}' }, "'Prompt' holds {{ text }}"],
		[{ prompt: '=Classify {{ json.text }}' }, "'Prompt' holds {{ json.text }}"],
		[{ prompt: '=Classify { $json.text }' }, "'Prompt' holds { $json.text }"],
		[{ prompt: 'Classify {{ JSON.stringify($json) }}' }, '{{ JSON.stringify($json) }}'],
		[{ prompt: '={{ $json.id }} {{ $json.text.toUppercase() }}' }, 'toUppercase is not a function'],
		[{ prompt: '={{ "Classify " + $json.body }}' }, "'Prompt' reads the field 'body'"],
		[{ prompt: 'Go', systemPrompt: '={{ $json.body }}' }, "'System Prompt' reads the field 'body'"],
		[{ options: { attachmentUrls: '={{ $json.imageURL }}' } }, "'Attachment URLs' reads the field"],
		[{ prompt: 'Describe', options: { attachmentUrls: '={{ $json.photo }}' } }, "'photo'"],
		[{ options: { attachmentUrls: '{{ $json.imageUrl }}' } }, 'set to Fixed'],
		[{ options: { earlierTurns: '={{ history }}' } }, "'Earlier Turns' holds {{ history }}"],
		[{ options: { maxTokens: '={{ $json.cpa }}' } }, "'Max Tokens' reads the field 'cpa'"],
		[{ options: { requestParams: '{"user":"{{ $json.id }}"}' } }, "'Request Parameters' holds"],
		[{ options: { skipIf: '={{ $json.dnoe }}' } }, "'Skip If' reads the field 'dnoe'"],
		[{ options: { skipIf: "={{ $json.lnag === 'de' || $json.done }}" } }, "'lnag'"],
		[{ ...fields(), options: { skipIf: '={{ $json.catgory }}' } }, "'catgory'"],
		[{ options: { skipIf: 'done' } }, "'Skip If' holds the plain text 'done'"],
		[{ options: { skipIf: '=$json.done' } }, "'Skip If' holds the plain text"],
		[{ options: { skipIf: "={{ $json.lang }} === 'de'" } }, 'every row would be skipped'],
		[fields({ description: 'In {{ $json.lang }}' }), "'Description' of the field 'category' holds"],
		[fields({ description: '=In {{ $json.language }}' }), "'language'"],
		[{ outputType: 'jsonSchema', jsonSchema: '={{ $json.schema }}' }, "reads the field 'schema'"],
		[
			{ options: { maxCostUsd: '={{ $vars.budget }}' } },
			"'Max Cost (USD)' holds {{ $vars.budget }}",
		],
	])('%j', async (parameters, words) => {
		const { error } = await run(parameters, rows);
		expect(error?.message).toContain(words);
		expect(current.vendor.calls).toEqual([]);
	});

	test.each([
		[fields({ description: '=Translate to {{ $json.lang }}' }), "'Prompt'"],
		[fields({ description: "=To {{ $('Source').item.json.lang.toUpperCase() }}" }), "'Prompt'"],
		[fields({ allowedValues: { values: [{ value: '={{ $json.lang }}' }] } }), "'Prompt'"],
		[{ outputType: 'jsonExample', jsonExample: '={"{{ $json.lang }}": "x"}' }, "'Prompt'"],
		[{ options: { maxCostUsd: '={{ $json.cap }}' } }, 'one value'],
		[{ options: { outputField: '=text_{{ $json.lang }}' } }, 'one value'],
		[{ options: { channel: '=job-{{ $itemIndex }}' } }, 'one value'],
	])('%j, which differs by row', async (parameters, remedy) => {
		const { error } = await run(parameters, rows);
		expect(error?.message).toMatch(/one value for the whole job.*\[item 1\]/);
		expect(error.description).toContain(remedy);
		expect(current.vendor.calls).toEqual([]);
	});

	test('a value that differs in one row of thousands', async () => {
		const many = Array.from({ length: 5000 }, (_, id) => ({
			text: 'a',
			lang: id === 3333 ? 'fr' : 'de',
		}));
		const { error } = await operate(
			'estimate',
			many,
			fields({ description: '={{ $json.lang.trim() }}' }),
		);
		expect(error?.message).toContain("'fr' [item 3333]");
	});

	test('a binary field that none of several rows has', async () => {
		const { error } = await run({ options: { binaryPropertyName: 'data' } }, rowsOf('a', 'b', 'c'));
		expect(error?.message).toContain("'Attachment Fields' names the binary field 'data'");
	});

	test('a method that does not exist, with a single row', async () => {
		const { error } = await run({ prompt: '={{ $json.text.toUppercase() }}' }, rowsOf('one'));
		expect(error?.message).toContain('toUppercase');
	});
});

describe('answers with no warning', () => {
	test.each([
		{ systemPrompt: 'Keep {{name}} as it is, and answer as {"a": {"b": 1}}' },
		{ ...fields(), options: { skipIf: '={{ $json.category }}', outputPlacement: 'columns' } },
		{ ...fields(), options: { skipIf: '={{ $json.id && $json.output.category.trim() }}' } },
		{ options: { skipIf: "={{ $json.llmBatch.status === 'success' }}" } },
		{ options: { skipIf: '={{ $json.done }}' } },
		{ options: { skipIf: 'false' } },
		fields({ description: '=In {{ $input.first().json.lang }}, {{ $json.lang.length }} letters' }),
		{
			options: { channel: '=job-{{ Math.random() }}', maxCostUsd: '={{ $json.cap > 0 ? 5 : 1 }}' },
		},
		{
			outputType: 'embedding',
			model: 'text-embedding-3-small',
			options: { earlierTurns: '={{ x }}' },
		},
	])('%j', async (parameters) => {
		const { json, error, messages } = await run(parameters, rows);
		expect(error?.message).toBeUndefined();
		expect([statuses(json), messages]).toEqual([['success', 'success'], []]);
	});
});

describe('answers with a warning', () => {
	test.each([
		[{ prompt: '={{ $json.text }} {{ $json.Notes }}' }, rows, "'Notes'"],
		[{ prompt: '={{ $json.text }} {{ $json?.Notes?.trim() }}' }, rows.slice(1), "'Notes'"],
		[{ options: { attachmentUrls: '={{ $json.Files }}' } }, rows, "'Files'"],
		[{ options: { skipIf: '={{ $json.summary }}' } }, rows, "'summary'"],
		[{ systemPrompt: 'Keep {{lang}} as it is' }, rows, '{{lang}}'],
		[{ prompt: 'Tell a joke' }, rows, 'The 2 rows differ, but all make the same request'],
		[{ prompt: '={{ $input.first().json.text }}' }, rows, 'the same request'],
	])('%j', async (parameters, given, words) => {
		const { json, error, messages } = await run(parameters, given);
		expect(error?.message).toBeUndefined();
		expect(statuses(json)).toEqual(given.map(() => 'success'));
		expect(messages).toEqual([expect.stringContaining(words)]);
	});

	test('of the same request also under Test Rows, but not for rows that are the same', async () => {
		const parameters = { prompt: 'Tell a joke', options: { testRows: 2 } };
		const trial = await run(parameters, rowsOf('a', 'b', 'c'), { mode: 'manual' });
		expect(trial.messages).toContainEqual(expect.stringContaining('the same request'));
		expect((await run({ prompt: 'Tell another' }, [{}, {}])).messages).toEqual([]);
	});
});

describe('a cell that breaks an expression', () => {
	test.each([
		['$json.text.toUpperCase()', 'a', 5, 'toUpperCase is not a function'],
		['JSON.parse($json.text).a', '{"a":1}', '{a', 'JSON'],
		['$json.text.toDateTime().year', '2024-05-06', 'soon', 'cannot convert'],
		['$json.text.match(/\\d+/)[0]', 'no. 7', 'none', 'null'],
	])('fails its row under %s', async (code, good, bad, reason) => {
		const prompt = `=Row {{ $json.id }}: {{ ${code} }}`;
		const { json, error } = await run({ prompt }, rowsOf(bad, good));
		expect(error?.message).toBeUndefined();
		expect(statuses(json)).toEqual(['error', 'success']);
		expect(json[0].llmBatch.error).toContain(`In 'Prompt', {{ ${code} }}`);
		expect(json[0].llmBatch.error).toContain(reason);
		expect(Object.keys(billed())).toEqual([expect.stringMatching(/^Row 2: \w+/)]);
	});

	test("fails a job's only row, and a row of 'Skip If'", async () => {
		const alone = await run({ prompt: '={{ $json.text.trim() }}' }, rowsOf(5));
		expect(statuses(alone.json)).toEqual(['error']);
		const { json } = await run(
			{ options: { skipIf: "={{ $json.text.startsWith('#') }}" } },
			rowsOf(5, '#', 'a'),
		);
		expect(statuses(json)).toEqual(['error', 'skipped', 'success']);
		expect(json[0].llmBatch.error).toContain("In 'Skip If'");
	});

	test('is no fault when the cell is empty, or its row is skipped', async () => {
		const prompt = '={{ $json.text }}{{ $json.note.trim() }}';
		await run({ prompt }, [{ text: 'a' }, { text: 'b', note: ' c ' }]);
		expect(sentRequests().map((request) => request.prompt)).toEqual(['a', 'bc']);
		const options = { skipIf: "={{ typeof $json.text !== 'string' }}" };
		const { json } = await run({ prompt: '={{ $json.text.trim() }}', options }, rowsOf(1, 2));
		expect(statuses(json)).toEqual(['skipped', 'skipped']);
	});
});

test('braces are sent as text by the code that the refusal shows', async () => {
	const { error } = await run({ prompt: '={{ $json.text }} {{name}}' }, rowsOf('one'));
	const [, code] = /as text, write (.*\}\})\./.exec(error.description);
	await run({ prompt: `={{ $json.text }} ${code}` }, rowsOf('one'));
	expect(billed()).toEqual({ 'one {{name}}': 1 });
});

test('a column with a hidden character is read by the code that the refusal shows', async () => {
	const given = [{ '\ufeffID': 'A7', text: 'one' }];
	const { error } = await run({ prompt: '={{ $json.ID }} {{ $json.text }}' }, given);
	const [, key] = /write (\S+) in place/.exec(error.description);
	await run({ prompt: `={{ $json${key} }} {{ $json.text }}` }, given);
	expect(billed()).toEqual({ 'A7 one': 1 });
});
