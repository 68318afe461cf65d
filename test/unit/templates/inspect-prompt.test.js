const { inspectPrompt, rowParameter } = require('../../../nodes/LlmBatch/templates');
const { countEvaluations, withContext } = require('./with-context');

const inspect = (prompt, rows, use, options) =>
	withContext({ parameters: { prompt }, rows, ...options }, (context) =>
		use(inspectPrompt(context, 'prompt'), context),
	);

describe('isBlankRow', () => {
	const blanks = (prompt, rows, options) =>
		inspect(
			prompt,
			rows,
			(inspection, context) => {
				const parameter = rowParameter(context, 'prompt', '');
				return rows.map((_, i) => inspection.isBlankRow(i, parameter.text(i)));
			},
			options,
		);
	const sheet = [
		{ row_number: 2, text: 'hello', note: '' },
		{ row_number: 3, text: ' \n', note: '' },
		{ row_number: 4, text: null },
		{ row_number: 5 },
	];

	test.each([
		'={{ $json.text }}',
		'=Summarise: {{ $json.text }} {{ $json.note }}',
		'=Summarise: {{ $json.text.trim() }} ({{ $json.text.length }})',
		'=Summarise: {{ JSON.stringify($json) }}',
		'=Summarise: {{ $json.toJsonString() }}',
		'=Summarise: {{ $input.item.json.text }}',
		'=Summarise: {{ $json.note || $json.text }}',
		"=Summarise: {{ $json.text ?? '' }}",
		'=Summarise: {{ $json.text?.replace(/"|\\?/g, "?") }}',
		'=Row {{ $json.row_number }} at {{ $now }}: {{ $json.text }}',
		"=Like {{ $('Sheet').first().json.text }}: {{ $json.text }}",
	])('finds the blank rows under %s', async (prompt) => {
		expect(await blanks(prompt, sheet)).toEqual([false, true, true, true]);
	});

	test.each(["=Say {{ $('Sheet').item.json.text }}", '=Say {{ $node["Sheet"].json.text }}'])(
		'follows %s to the earlier node',
		async (prompt) => {
			const between = [{ name: 'Other', type: 'test.sink', parameters: { value: 'x' } }];
			expect(await blanks(prompt, sheet, { between })).toEqual([false, true, true, true]);
		},
	);

	test.each([
		'Tell a joke',
		'=Joke {{ $itemIndex }}',
		'=Joke {{ $json.row_number }}',
		"=Say {{ $json.note || 'nothing' }}",
		"=Say {{ $ifEmpty($json.note, 'nothing') }}",
		"=Say {{ $json.note }} {{ $('Sheet').all()[$itemIndex].json.row_number }}",
	])('finds no blank row under %s', async (prompt) => {
		expect(await blanks(prompt, sheet)).toEqual([false, false, false, false]);
	});

	test('counts 0, false and dates as content, and empty lists and objects as blank', async () => {
		const rows = [0, false, new Date(0), [], {}, { b: [''] }].map((a) => ({ a }));
		expect(await blanks('=A: {{ $json.a }}', rows)).toEqual([
			false,
			false,
			false,
			true,
			true,
			true,
		]);
	});

	test('needs no evaluation for a row with content', async () => {
		const count = await inspect("=A {{ $json.text || 'x' }}", sheet, (inspection, context) => {
			const evaluations = countEvaluations(context);
			inspection.isBlankRow(0, 'A hello');
			return evaluations();
		});
		expect(count).toBe(0);
	});
});

describe('unknownField', () => {
	const rows = [
		{ text: 'a', '\ufeffid': 1, 'First Name ': 'x', user: { name: 'y' }, lines: [{ sku: 1 }] },
		{ text: 'b', rare: null, at: new Date(0), address: null, tags: [] },
	];
	const unknown = (prompt, given = rows) => inspect(prompt, given, (it) => it.unknownField());

	test.each([
		['$json.txet', 'txet', 'text'],
		['$json?.Text', 'Text', 'text'],
		["$('Sheet').item.json.txet", 'txet', 'text'],
		['$node.Sheet.json.user.nmae', 'user.nmae', 'user.name'],
		['$json.id', 'id', '\ufeffid'],
		["$json['first_name']", 'first_name', 'First Name '],
		['$json.user.nmae.trim()', 'user.nmae', 'user.name'],
		['$json.usr.name', 'usr', 'user'],
		['$json.lines[0].skus', 'lines[0].skus', 'lines[0].sku'],
		['$json.text.body', 'text.body', null],
		['$json.text + "why?" + $json.summary.length', 'summary', null],
		['`Is it ${$json.txt}?`', 'txt', 'text'],
		["$json.text || '' }} {{ $input.item.json.txt", 'txt', 'text'],
	])('names the field in %s', async (code, field, nearMatch) => {
		expect(await unknown(`=Say {{ ${code} }}`)).toEqual({ field, nearMatch });
	});

	test.each([
		'$json.rare',
		'$json.text.length + $json.lines.length + $json.text[0]',
		'$json.keys().length + $json.at.getTime() + $json.user.name?.trim?.()',
		'$json.address?.city + $json.tags[0]',
		"$json.txet || 'x'",
		"$json.txet ?? 'x'",
		"$json.txet ? 'x' : 'y'",
		"$ifEmpty($json.txet, 'x')",
		"'$json.txet' /* $json.txet */ + `$json.txet`",
		"$json['te' + 'xt']",
		"$('Sheet').item.json.rare",
		"$('Sheet').item.json.text.length",
		"$('Sheet').item.json.txet ?? 'x'",
	])('accepts %s', async (code) => {
		expect(await unknown(`=Say {{ ${code} }}`)).toBeNull();
	});

	test('blames nothing when every row is empty, or the prompt is fixed', async () => {
		expect(await unknown('={{ $json.text }}', [{}, { row_number: 3 }])).toBeNull();
		expect(await unknown('{{ $json.txet }}')).toBeNull();
	});
});

describe('defeatsReuse', () => {
	const answered = [{ text: 'a', output: 'b', meta: { reused: false } }];
	const cause = (code, rows = answered) =>
		inspect(`=Not $now: {{ ${code} }}`, rows, (it) => it.defeatsReuse('meta'));

	test.each([
		["$now.format('DD')", '$now'],
		['`on ${$today}`', '$today'],
		['Math.random()', 'Math.random'],
		['$execution.id', '$execution.id'],
		['new Date().toISOString()', 'new Date()'],
		['Date.now()', 'Date.now()'],
		['$json.meta.costUsd', 'meta'],
		["$json['llmBatch']", 'llmBatch'],
		['JSON.stringify($json)', 'meta'],
		['({ ...$json })', 'meta'],
		["$('Sheet').item.json", 'meta'],
		['$json.output', null],
		['$json[$vars.column]', null],
		["new Date('2024-01-01') + new Date($json.text) + $json.text.toDate()", null],
		["'$now' + $json.now", null],
	])('judges %s', async (code, expected) => {
		expect(await cause(code)).toBe(expected);
	});

	test('accepts a whole row that has no metadata', async () => {
		expect(await cause('$json', [{ text: 'a' }])).toBeNull();
	});
});
