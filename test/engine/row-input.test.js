const { answerFor } = require('../fake-vendor');
const { answered, batchNode, billed, current, execute, operate, rowsOf } = require('./harness');
const { run, sentRequests, step, submit } = require('./harness');

const statuses = (json) => json.map(({ llmBatch }) => llmBatch.status);
const prompts = () => sentRequests().map(({ prompt }) => prompt);

describe('input as people have it', () => {
	test('half an emoji is mended, and text that looks like an expression stays text', async () => {
		const rows = rowsOf('a\ud83d', '{{ 1+1 }}', '={{ $json.id }}', 'nul\0 and \u2028');
		const { json } = await run({}, rows);
		expect(prompts()).toEqual(rows.map(({ text }) => text.toWellFormed()));
		expect(json).toMatchObject(rows);
		expect(new Set(statuses(json))).toEqual(new Set(['success']));
	});

	test('blank rows are skipped and not billed, also amid fixed text', async () => {
		const rows = [{ text: '' }, { text: ' \n' }, { text: null }, { row_number: 5 }, { text: 0 }];
		const { json } = await run({ prompt: '=Summarise: {{ $json.text }}' }, rows);
		expect(statuses(json)).toEqual(['skipped', 'skipped', 'skipped', 'skipped', 'success']);
		expect(billed()).toEqual({ 'Summarise: 0': 1 });
	});

	test('a sheet of only blank rows passes through with no vendor call', async () => {
		const { json } = await run({}, rowsOf('', ' '));
		expect(statuses(json)).toEqual(['skipped', 'skipped']);
		expect(current.vendor.calls).toEqual([]);
	});

	test('numbers, dates and objects are sent as text', async () => {
		await run({}, rowsOf(1e21, new Date(0), { a: [1] }, false));
		await run({ prompt: "=See {{ $json['a b'] }} {{ $json.é?.x ?? 'none' }}" }, [
			{ 'a b': { c: 1 } },
		]);
		expect(prompts()).toEqual([
			'1e+21',
			'1970-01-01T00:00:00.000Z',
			'{"a":[1]}',
			'false',
			'See {"c":1} none',
		]);
	});

	test('odd columns and values come back, and no input item is changed', async () => {
		const build = () => ({
			...JSON.parse('{"__proto__": "own", "constructor": "c", "": "nameless", "a.b": 1}'),
			...{ text: 'one', nothing: undefined, when: new Date(0), big: 2 ** 60, deep: { list: [{}] } },
			...{ output: { old: true }, llmBatch: { old: true } },
		});
		const row = build();
		const { items } = await run({}, [row]);
		expect(items).toEqual([answered(build(), 0)]);
		expect(row).toEqual(build());

		const stored = await operate('getResults', [await submit([row])]);
		expect(stored.items).toEqual([answered(JSON.parse(JSON.stringify(row)), 0, 0)]);
		const options = { inputFields: 'constructor, a.b', metadata: 'none' };
		const { json } = await run({ options }, [row]);
		expect(Object.keys(json[0])).toEqual(['constructor', 'a.b', 'output']);
	});

	test('a BigInt is sent and stored as its digits', async () => {
		const row = { id: 9007199254740993n, text: 'one' };
		const { outputs, error } = await execute(
			[step('submit', { prompt: '=No. {{ $json.id }}' }), step('getResults')],
			[row],
		);
		expect(error?.message).toBeUndefined();
		expect(outputs.getResults[0][0].json).toMatchObject({
			id: '9007199254740993',
			output: answerFor('No. 9007199254740993'),
		});
	});

	test('rows are split by bytes, and one that is too large fails alone', async () => {
		const rows = rowsOf('a'.repeat(600), 'b'.repeat(2000), 'c'.repeat(600));
		const parameters = { provider: 'custom', model: 'mistral-small-latest' };
		const { json } = await run(parameters, rows, { credential: { maxPayloadMb: 0.001 } });
		expect(statuses(json)).toEqual(['success', 'error', 'success']);
		expect(current.vendor.batches).toHaveLength(2);
	});

	test('an expression that cannot be evaluated fails the node before anything is sent', async () => {
		const { error } = await run(
			{ prompt: "={{ $json.text }} {{ $('Gone').item.json.x }}" },
			rowsOf('one'),
		);
		expect(error.message).toMatch(/node/i);
		expect(current.vendor.calls).toEqual([]);
	});
});

describe('request options', () => {
	test('vary by row, with numbers as text and empty cells as unset', async () => {
		const rows = [
			{
				text: 'one',
				model: 'gpt-4.1',
				system: 'Be brief',
				cap: ' 200 ',
				heat: '0',
				extra: '{"top_p":0.5}',
			},
			{ text: 'two', model: 'gpt-5-mini', system: '', cap: '', heat: null, effort: 'low ' },
		];
		const options = {
			maxTokens: '={{ $json.cap }}',
			temperature: '={{ $json.heat }}',
			reasoningEffort: '={{ $json.effort }}',
			requestParams: '={{ $json.extra }}',
		};
		const { json, error } = await run(
			{ model: '={{ $json.model }}', systemPrompt: '={{ $json.system }}', options },
			rows,
		);
		expect(error?.message).toBeUndefined();
		expect(statuses(json)).toEqual(['success', 'success']);
		const [first, second] = sentRequests().toSorted((a, b) => a.prompt.localeCompare(b.prompt));
		expect(first).toMatchObject({ model: 'gpt-4.1', system: 'Be brief', maxTokens: 200 });
		expect(first.body).toMatchObject({ temperature: 0, top_p: 0.5 });
		expect(second.body).toEqual({
			model: 'gpt-5-mini',
			input: expect.anything(),
			reasoning: { effort: 'low' },
			store: false,
		});
	});

	const turns = [
		{ role: 'user', content: 'Card lost' },
		{ role: 'assistant', content: 'lost_card' },
	];
	test.each([JSON.stringify(turns), '={{ $json.history }}'])(
		'earlier turns from %s',
		async (earlierTurns) => {
			await run({ options: { earlierTurns } }, [{ text: 'one', history: turns }]);
			expect(sentRequests()).toMatchObject([{ prompt: 'one', turns }]);
		},
	);

	test('testRows answers a few at once in the editor, and is ignored in production', async () => {
		const rows = [...rowsOf('one', 'two'), { text: 'three', late: 1 }];
		const options = { testRows: 2, inputFields: 'text, late' };
		const trial = await run({ options }, rows, { mode: 'manual' });
		expect(trial.json).toMatchObject([{ text: 'one' }, { text: 'two' }]);
		expect(trial.messages).toEqual([expect.stringContaining('only 2 rows')]);
		expect(current.vendor.batches).toEqual([]);
		const real = await run({ options }, rows);
		expect([real.json.length, real.messages]).toEqual([3, []]);
	});

	test.each(['$now', 'llmBatch'])('hints that %s in the prompt defeats reuse', async (name) => {
		const prompt = `={{ $json.text }} {{ ${name === '$now' ? name : '$json.llmBatch'} }}`;
		const { hints } = await execute(
			[step('estimate', { prompt })],
			[{ text: 'one', llmBatch: {} }],
		);
		expect(hints.estimate).toMatchObject([
			{ type: 'warning', message: expect.stringContaining(name) },
		]);
	});
});

describe('attachments', () => {
	const file = (content, mimeType = 'image/png', more) => ({
		data: Buffer.from(content).toString('base64'),
		mimeType,
		fileName: 'scan',
		...more,
	});
	const withFile = (data, text = 'read it') => ({
		json: { text },
		...(data && { binary: { data } }),
	});
	const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
	const options = { binaryPropertyName: 'data' };

	test('a file that cannot be sent fails only its row, and binaries pass through', async () => {
		const cases = [
			[file(PNG), null],
			[file('%PDF-1.4', 'Application/PDF; x=1'), null],
			[undefined, "no binary field 'data'"],
			[file('<html>Sign in', 'application/pdf'), 'holds text: <html>Sign in'],
			[file([0, 1, 2], null), 'of an unknown type'],
			[file(PNG, 'image/png', { bytes: 21e6 }), '21000000 bytes'],
			[file(''), 'is empty'],
		];
		const input = cases.map(([data]) => withFile(data));
		const { items, error } = await run({ options }, [], { items: input });
		expect(error?.message).toBeUndefined();
		expect(items.map(({ json }) => json.llmBatch.error)).toEqual(
			cases.map(([, reason]) => reason && expect.stringContaining(reason)),
		);
		expect(items.map(({ binary }) => binary)).toEqual(input.map(({ binary }) => binary));
		expect(sentRequests().map(({ attachments }) => attachments)).toMatchObject([
			[{ kind: 'image', base64: PNG.toString('base64') }],
			[{ kind: 'pdf' }],
		]);
	});

	test('binaries pass through Get Results only in the execution that submitted them', async () => {
		const items = [withFile(file(PNG))];
		const { outputs } = await execute([step('submit', { options }), step('getResults')], [], {
			items,
		});
		expect(outputs.getResults[0][0].binary).toEqual(items[0].binary);
		const later = await operate('getResults', [outputs.submit[0][0].json]);
		expect(later.items[0]).not.toHaveProperty('binary');
	});

	test('count toward identity, and keep a row with no text from being skipped', async () => {
		const node = batchNode({ options: { ...options, reuse: 'always' } });
		const reused = async (...contents) => {
			const items = contents.map((content) => withFile(file(content), ''));
			const { outputs } = await execute([node], [], { items });
			return outputs.Batch[0].map(({ json }) => [json.llmBatch.status, json.llmBatch.reused]);
		};
		await reused(PNG);
		expect(await reused(Buffer.concat([PNG, PNG]), PNG)).toEqual([
			['success', false],
			['success', true],
		]);
	});

	test('URLs come as text or a list, and a wrong one fails only its row', async () => {
		const [a, b] = ['https://example.com/w_1,h_2/a.png', 'https://example.com/b.PDF?v=1'];
		const forms = [
			`${a}\n${b}`,
			`${a}, ${b}`,
			`${a},\r\n${b}`,
			`${a} ,  ${b}`,
			`${a}\t${b}`,
			[a, b],
			JSON.stringify([a, b]),
		];
		const rows = [...forms, 'scan.png'].map((urls, id) => ({ text: `row ${id}`, urls }));
		const { json } = await run({ options: { attachmentUrls: '={{ $json.urls }}' } }, rows);
		expect(sentRequests().map(({ attachments }) => attachments)).toMatchObject(
			forms.map(() => [
				{ kind: 'image', url: a },
				{ kind: 'pdf', url: b },
			]),
		);
		expect(json.at(-1).llmBatch.error).toContain("'scan.png' is not an http or https URL");
	});
});
