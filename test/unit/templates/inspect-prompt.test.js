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
