// Values that an expression asks for and the rows do not give: what is refused, warned of or skipped.
const { batchNode, billed, code, current, execute, run, step } = require('./harness');

const many = (count, build) => Array.from({ length: count }, (_, at) => build(at));
const having = (fields, count = 3) =>
	many(count, (at) => ({ id: at + 1, text: `text ${at}`, ...fields }));
const orders = having({ customer: { email: 'a@b.c' }, items: [{ name: 'pen' }], title: 'Hi' });
const ticket = (code) => ({ prompt: `=Ticket {{ $json.id }}: {{ ${code} }}` });
const statuses = (json) => json.map(({ llmBatch }) => llmBatch.status);

async function refusal(parameters, rows, options) {
	const { error } = await run(parameters, rows, options);
	expect(current.vendor.calls.length).toBe(0);
	return `${error?.message}. ${error?.description}`;
}

async function warnings(parameters, rows, options) {
	const { error, json, messages } = await run(parameters, rows, options);
	expect(error?.message).toBeUndefined();
	expect(statuses(json)).toEqual(rows.map(() => 'success'));
	return messages.join('\n');
}

describe('a slip is refused although the prompt reads another field', () => {
	test.each([
		['$json.body.text', "Did you mean 'text'?"],
		['$json.json.text', "Did you mean 'text'?"],
		['$json[0].text', "Did you mean 'text'?"],
		["$node['Source'].text", '.json before'],
		['$json.email', "Did you mean 'customer.email'?"],
		['$json.items.name', "'items' is a list"],
		['$json.title.short', "'title' is text"],
		['$json.items.map(i => i.nmae).join()', "Did you mean 'items[].name'?"],
		['JSON.stringify($json.items.filter(Boolean).map(i => [i.nmae]))', "'items[].name'"],
		["$json.items.join(', ')", "'[object Object]'"],
		["'To ' + $json.customer", 'JSON.stringify'],
		['`${$json.items}`', "'[object Object]'"],
		["DateTime.fromISO($json.title).toFormat('dd')", "'Invalid DateTime'"],
		['DateTime.fromISO($json.title)', "'Invalid DateTime'"],
		['new Date($json.title)', "'Invalid Date'"],
		["'Total ' + $json.id * $json.title", "'NaN'"],
		['$json.First Name', "$json['First Name']"],
		['$json.text } and {{ $json.title', 'End each expression with }}'],
		['"label":"x"', 'single braces'],
		['$json[“text”]', 'straight quotes'],
	])('%s', async (code, words) => expect(await refusal(ticket(code), orders)).toContain(words));

	test.each([
		[{ prompt: '=To {{ $json.lang }}: {{ $json.body }}' }, having({ lang: 'de' }), "'body'"],
		[
			{ options: { attachmentUrls: '={{ $json.image }}' } },
			having({ image_url: 'https://example.com/a.png' }),
			"'image'",
		],
		[
			{ options: { skipIf: "={{ $json.state === 'done' }}" } },
			having({ status: 'done' }),
			"Did you mean 'status'?",
		],
		[{}, [{ body: { text: 'one' } }], "Did you mean 'body.text'?"],
		[{ prompt: 'Classify {text}' }, having({}, 1), '{text}'],
	])('%j', async (parameters, rows, words) =>
		expect(await refusal(parameters, rows)).toContain(words),
	);
});

describe('rows are answered, with a warning', () => {
	const beside = (code) => ({ prompt: `={{ $json.text }} {{ ${code} }}` });

	test.each([
		[ticket('$json.note'), having({ note: '' }), "'note', which is empty in every row"],
		[{ systemPrompt: '=In {{ $json.lang }}' }, having({ lang: null }), "'lang', which is empty"],
		[{ options: { attachmentUrls: '={{ $json.a }}' } }, having({ a: '' }), "'a', which is empty"],
		[{ prompt: "={{ $json.id }} $json['A b']" }, having({ 'A b': 1 }), "{{ $json['A b'] }}"],
		[ticket("'$json.text'"), having(), 'Write {{ $json.text }}'],
		[beside('$json.cc }} {{ $json.bcc'), having({ cc: 'a' }), "'bcc'"],
		[beside('$json.Notes'), having({ Votes: 1 }), "'Notes'"],
		[beside('$json.Rate'), having({ Date: 1 }), "'Rate'"],
		[{ ...beside('$json.notes'), systemPrompt: '={{ $json.note }}' }, having({ note: 1 }), 'notes'],
		[beside('$json.body.query'), having({ body: { a: 1 }, query: {} }, 1), "'body.query'"],
		[{ prompt: '={{ $input.last().json.text + $input.last().json.a }}' }, having({}, 1), "'a'"],
		[beside('$json.due.toDateTime().year'), having({ due: '' }), "'due', which is empty"],
		[beside('$json.parent.text'), having(), "'parent'"],
		[beside('$json.owner.name'), having({ author: { name: 'a' } }), "'owner'"],
		[beside('$json.list.map(c => c.by + ": " + c.say)'), having({ list: [{ say: 1 }] }), '[].by'],
		[{ options: { skipIf: '={{ $json.Translated }}' } }, having({ Translate: 1 }), 'Translated'],
		[{ options: { skipIf: "={{ $json.Sent === 'yes' }}" } }, having({ Paid: 'yes' }), "'Sent'"],
		[ticket('$json.text + $json.more'), [...having({ more: 'a' }), { text: 'b' }], 'undefined'],
	])('%j', async (parameters, rows, words) =>
		expect(await warnings(parameters, rows)).toContain(words),
	);
});

test.each([
	[ticket("$json.note ?? ''"), having({ note: null })],
	[ticket('$json.note'), having({ note: '' }, 1)],
	[ticket('$json.note.trim()'), having({ note: 'NaN, Invalid Date or [object Object]' })],
	[ticket('$json.items.map(i => [1].map(i => i.toFixed()))'), orders],
	[ticket('$json.items.map(i => ({ a: i.name })).map(i => i.a)'), orders],
	[{ options: { attachmentUrls: "={{ $json.Files ?? '' }}" } }, having()],
])('%j is answered with no warning', async (parameters, rows) =>
	expect(await warnings(parameters, rows)).toBe(''),
);

test.each(["'Say ' + $json.id + ' ' + $json.text", '`Say ${$json.id} ${$json.text}`'])(
	'a field that one row lacks in %s is warned of',
	async (code) => {
		const rows = [{ id: 0, text: 'a' }, { id: 1 }];
		expect(await warnings({ prompt: `={{ ${code} }}` }, rows)).toContain("writes 'undefined'");
	},
);

test('a Fixed text about expressions is sent by the code that its refusal shows', async () => {
	const example = "{{ $json['text'] }}";
	const told = await refusal({ prompt: `Explain ${example}` }, having({}, 1));
	const [, code] = /as text, .*write (.*\}\})\./.exec(told);
	expect(await warnings({ prompt: `=Explain ${code}` }, having({}, 1))).toBe('');
	expect(billed()).toEqual({ [`Explain ${example}`]: 1 });
});

describe('rows that lack the only field are skipped', () => {
	const prompt = '=Summarise: {{ $json.Notes }}';

	test.each([
		[[[{ Notes: 'a' }], [{}], [{ id: 3 }], [{ Notes: 'b' }]]],
		[[having(), [{ Notes: 'a' }, { Notes: 'b' }], having()]],
	])('in the rounds %j of a loop', async (given) => {
		const rounds = [...given];
		const loop = code('Loop', () => [(rounds.shift() ?? []).map((json) => ({ json }))]);
		const branches = [['Batch', 0, 'Loop']];
		const { error } = await execute([loop, batchNode({ prompt })], [{}], { branches });
		expect(error?.message).toBeUndefined();
		expect(billed()).toEqual({ 'Summarise: a': 1, 'Summarise: b': 1 });
	});

	test.each([
		[{ prompt }, { id: 1 }],
		[{ prompt: 'Go', systemPrompt: prompt }, { id: 1 }],
		[{ prompt: '={{ $json.message.Notes }}' }, { message: { replyTo: { Notes: 'a' } } }],
	])(
		'in a sub-workflow that is given one row, and are refused outside it, under %j',
		async (parameters, row) => {
			expect((await run(parameters, [row])).error.message).toContain('which no row has');
			const { error, json, messages } = await run(parameters, [row], { mode: 'integrated' });
			expect(error?.message).toBeUndefined();
			expect(statuses(json)).toEqual(['skipped']);
			expect(messages).toContainEqual(expect.stringContaining("Notes'"));
		},
	);
});

describe('a limit', () => {
	const editor = { mode: 'manual' };

	test.each([
		[{ maxCostUsd: "={{ $('Source').first().json.limit }}" }, ''],
		[{ maxCostUsd: '={{ $json.limit }}' }, null],
		[{ maxCostUsd: '={{ $json.limit ?? 5 }}' }, ''],
		[{ deadlineMinutes: '={{ $json.limit }}' }, ''],
		[{ testRows: '={{ $json.limit }}' }, ' '],
	])('is not switched off by a blank in %j', async (options, limit) =>
		expect(await refusal({ options }, having({ limit }), editor)).toContain('no limit'),
	);

	test.each([
		[{ maxCostUsd: "={{ $json.limit || '' }}" }, editor],
		[{ testRows: '={{ $json.limit ? 1 : null }}' }, editor],
		[{ testRows: '={{ $json.limit }}' }, {}],
	])('may be blank in %j, run as %j', async (options, context) =>
		expect(await warnings({ options }, having({ limit: '' }), context)).toBe(''),
	);
});

describe("a value for the whole job that is read from another node's item", () => {
	const rows = many(3000, (at) => ({ text: 'a', cap: at === 1234 ? 6 : 5 }));
	const estimate = step('estimate', {
		options: { maxCostUsd: "={{ $('Source').item.json.cap }}" },
	});
	const keeping = (isKept) =>
		code('Keep', (items) => [
			items.map((_, item) => ({ json: { text: 'a' }, pairedItem: { item } })).filter(isKept),
		]);

	test('is refused if it differs in one row of thousands', async () => {
		const { error } = await execute([keeping(() => true), estimate], rows);
		expect(error?.message).toContain("'6' [item 1234]");
	});

	test('may differ in a row that was filtered out', async () => {
		const { error } = await execute([keeping((_, at) => at !== 1234), estimate], rows);
		expect(error?.message).toBeUndefined();
	});
});

test.each([
	['={{ `Name: ${$json.id}\\nDay: ${$json.note}` }}', {}, 'Name: 1\nDay: null'],
	['={{ $json.message }} {{ $json.assignee?.id }}', {}, 'Hi '],
	['={{ $json.message }}', { skipIf: '={{ $json.error?.message }}' }, 'Hi'],
])('%s with %j is sent as n8n gives it', async (prompt, options, sent) => {
	const { error } = await run({ prompt, options }, [{ id: 1, note: null, message: 'Hi' }]);
	expect(error?.message).toBeUndefined();
	expect(billed()).toEqual({ [sent]: 1 });
});
