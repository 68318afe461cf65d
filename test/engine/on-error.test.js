const { answerFor } = require('../fake-vendor');
const { answered, batchNode, billed, code, current, execute, metadata } = require('./harness');
const { operate, refuseBadRows, rowsOf, run, sink, step, submit, unsent } = require('./harness');

const CONTINUE = { onError: 'continueRegularOutput' };
const ERROR_OUTPUT = { onError: 'continueErrorOutput' };
const SOURCE_ID = "={{ $('Source').item.json.id }}";
const NO_JOB = `job_${'0'.repeat(32)}`;
const rows = rowsOf('one', 'bad two', 'three', 'bad four');
const reason = expect.stringContaining('Not allowed');
const refused = (index) =>
	metadata(index, { status: 'error', error: reason, model: null, usage: null, finishReason: null });
const sinksAfter = (name) => [
	[name, 0, sink('Good', SOURCE_ID)],
	[name, 1, sink('Bad', SOURCE_ID)],
];
const values = ([items]) => items.map(({ json }) => json.value);
const jsonOf = (items) => items.map(({ json }) => json);

describe.each([
	['Run', 'Batch', (parameters, settings) => [batchNode(parameters, settings)]],
	[
		'Get Results',
		'getResults',
		(parameters, settings) => [
			step('submit'),
			step('wait'),
			step('getResults', parameters, settings),
		],
	],
])('failed rows in %s', (_, name, nodes) => {
	beforeEach(refuseBadRows);

	test.each([[{}], [CONTINUE]])('are data with On Error %j', async (settings) => {
		const { outputs, error } = await execute(nodes({}, settings), rows);
		expect(error).toBeUndefined();
		expect(outputs[name]).toHaveLength(1);
		expect(outputs[name][0]).toMatchObject(
			rows.map((row, item) =>
				item % 2
					? { json: { ...row, output: null, llmBatch: refused(item) }, pairedItem: { item } }
					: answered(row, item),
			),
		);
	});

	test('go to the error output with their own fields, and both outputs stay linked', async () => {
		const { outputs } = await execute(nodes({}, ERROR_OUTPUT), rows, {
			branches: sinksAfter(name),
		});
		expect(jsonOf(outputs[name][0])).toEqual([0, 2].map((i) => answered(rows[i], i).json));
		expect(jsonOf(outputs[name][1])).toEqual(
			[1, 3].map((i) => ({ ...rows[i], error: reason, details: refused(i) })),
		);
		expect([values(outputs.Good), values(outputs.Bad)]).toEqual([
			[1, 3],
			[2, 4],
		]);
	});

	test('fail the node with failOnPartialError', async () => {
		const { error } = await execute(nodes({ options: { failOnPartialError: true } }), rows);
		expect(error.message).toMatch(/^2 of 4 rows got no answer.*Not allowed/);
	});

	test('fail the node when no row has an answer, and are one item each under Continue', async () => {
		const bad = rowsOf('bad one', 'bad two');
		expect((await execute(nodes(), bad)).error.message).toMatch(
			/^No row was answered.*Not allowed/,
		);
		const continued = await execute(nodes({}, CONTINUE), bad);
		expect(jsonOf(continued.outputs[name][0])).toEqual(
			bad.map((row, i) => ({ ...row, output: null, llmBatch: refused(i) })),
		);
		const routed = await execute(nodes({}, ERROR_OUTPUT), bad);
		expect(routed.outputs[name].map(jsonOf)).toEqual([
			[],
			bad.map((row, i) => ({ ...row, error: reason, details: refused(i) })),
		]);
	});

	test('an answer that looks like an error to n8n stays on the first output', async () => {
		const options = { outputField: 'error', metadata: 'none', includeInputFields: 'none' };
		const { outputs } = await execute(nodes({ options }, ERROR_OUTPUT), rowsOf('one'));
		expect(outputs[name].map(jsonOf)).toEqual([[{ error: answerFor('one') }], []]);
	});
});

describe('the error output of Get Results', () => {
	beforeEach(refuseBadRows);
	const pick = (name, from, to) =>
		code(name, (items) => [
			items
				.map(({ json }, item) => ({ json: { ...json, by: name }, pairedItem: { item } }))
				.slice(from, to),
		]);

	test('serves jobs from different branches', async () => {
		const held = [];
		const gather = code('Gather', (items) => {
			held.push(...items);
			return [held.length === 2 ? held.map(({ json }) => ({ json, pairedItem: { item: 0 } })) : []];
		});
		const { outputs, error } = await execute(
			[
				pick('Left', 0, 2),
				step('submit'),
				gather,
				step('wait'),
				step('getResults', {}, ERROR_OUTPUT),
			],
			rows,
			{
				branches: [
					['Source', 0, pick('Right', 2)],
					['Right', 0, step('submit', {}, { name: 'submit too' })],
					['submit too', 0, 'Gather'],
					...sinksAfter('getResults'),
				],
			},
		);
		expect(error).toBeUndefined();
		expect(jsonOf(outputs.getResults[1]).toSorted((a, b) => a.id - b.id)).toEqual([
			{ ...rows[1], by: 'Left', error: reason, details: refused(1) },
			{ ...rows[3], by: 'Right', error: reason, details: refused(1) },
		]);
		expect([values(outputs.Good).sort(), values(outputs.Bad).sort()]).toEqual([
			[1, 3],
			[2, 4],
		]);
	});

	test("gives a job item that fails its own fields, and not some row's", async () => {
		const add = code('Add', ([job]) => [
			[job, { json: { jobId: NO_JOB }, pairedItem: { item: 0 } }],
		]);
		const jobId = "={{ $('Add').item.json.jobId }}";
		const { outputs } = await execute(
			[step('submit'), add, step('getResults', { jobId }, ERROR_OUTPUT)],
			rows,
		);
		expect(jsonOf(outputs.getResults[1])).toEqual([
			...[1, 3].map((i) => ({ ...rows[i], error: reason, details: refused(i) })),
			{ jobId: NO_JOB, error: expect.stringContaining('The store has no job') },
		]);
	});

	test("puts a row's fields under details.input in another execution", async () => {
		const { failed } = await operate(
			'getResults',
			[await submit(rows)],
			{},
			{ node: ERROR_OUTPUT },
		);
		expect(failed).toEqual(
			[1, 3].map((i) => ({
				json: { error: reason, details: { ...refused(i), input: rows[i] } },
				pairedItem: 0,
			})),
		);
	});
});

describe('a failure of the whole node', () => {
	const credential = { apiKey: 'revoked-key' };
	const refusal = expect.stringContaining('401');

	test('stops the workflow with a cause and a remedy', async () => {
		const { error } = await run({}, rows, { credential });
		expect(error).toMatchObject({ message: refusal, description: expect.stringMatching(/key/i) });
	});

	test('is one item for each row under either Continue', async () => {
		const failure = (item) => unsent(item, 'error', refusal, { costUsd: null });
		const { items } = await run({}, rows, { credential, node: CONTINUE });
		expect(items).toEqual(
			rows.map((row, item) => ({
				json: { ...row, output: null, llmBatch: failure(item) },
				pairedItem: { item },
			})),
		);
		const routed = await run({}, rows, {
			credential,
			node: ERROR_OUTPUT,
			branches: sinksAfter('Batch'),
		});
		expect(routed.items).toEqual([]);
		expect(jsonOf(routed.failed)).toEqual(
			rows.map((row, item) => ({ ...row, error: refusal, details: failure(item) })),
		);
		expect(values(routed.outputs.Bad)).toEqual([1, 2, 3, 4]);
	});

	test.each(['wait', 'getResults', 'cancel'])(
		'spares the other job items in %s',
		async (operation) => {
			const job = await submit(rowsOf('one'));
			const binary = { data: { data: 'aGk=', mimeType: 'text/plain' } };
			const items = [{ json: { jobId: '', note: 'mine' }, binary }, { json: job }];
			const json = {
				jobId: '',
				note: 'mine',
				error: expect.stringContaining("'Job ID' is empty [item 0]"),
			};
			const failure = { json, binary, pairedItem: { item: 0 } };

			expect((await operate(operation, [], {}, { items })).error.message).toContain(
				"'Job ID' is empty",
			);
			const continued = await operate(operation, [], {}, { items, node: CONTINUE });
			expect(continued.items).toEqual([failure, expect.anything()]);
			const routed = await operate(operation, [], {}, { items, node: ERROR_OUTPUT });
			expect(routed.failed).toEqual([failure]);
			expect(routed.json).toEqual([continued.json[1]]);
			expect(routed.json[0].error).toBeUndefined();
		},
	);
});

test('a timeout under Continue gives each row the way back to its job', async () => {
	current.vendor.hold = true;
	const { json } = await run({ options: { timeoutHours: 0 } }, rows, { node: CONTINUE });
	const error = expect.stringMatching(/'Timeout \(Hours\)'.*job_[0-9a-f]{32}/);
	expect(json).toMatchObject(rows.map((row) => ({ ...row, output: null, llmBatch: { error } })));
});

describe('Retry On Fail buys nothing again', () => {
	const node = { retryOnFail: true, maxTries: 2, waitBetweenTries: 1 };

	test('after a failed row, with $now in the prompt and reuse off', async () => {
		refuseBadRows();
		const options = { failOnPartialError: true, reuse: 'never' };
		const { error } = await run(
			{ prompt: '={{ $json.text }} {{ $now.toMillis() }}', options },
			rows,
			{ node },
		);
		expect(error.message).toContain('2 of 4 rows');
		expect(current.vendor.batches).toHaveLength(1);
	});

	test("when the first row's own error column makes n8n run the node again", async () => {
		const own = [{ text: 'one', error: 'from the sheet' }];
		const { items } = await run({ options: { reuse: 'never' } }, own, { node });
		expect(items).toEqual([answered(own[0], 0)]);
		expect(billed()).toEqual({ one: 1 });
	});

	test('and goes on from a refused upload', async () => {
		current.vendor.fault({ on: 'upload', status: 401 });
		const { items } = await run({}, rowsOf('one'), { node });
		expect(items).toEqual([answered({ id: 1, text: 'one' }, 0)]);
		expect(billed()).toEqual({ one: 1 });
	});

	test('and leaves the rows of Get Results their own fields', async () => {
		refuseBadRows();
		const nodes = [step('submit'), step('getResults', {}, { ...node, ...ERROR_OUTPUT })];
		const { outputs } = await execute(nodes, rows.slice(1), { branches: sinksAfter('getResults') });
		expect(jsonOf(outputs.getResults[1])).toMatchObject([rows[1], rows[3]]);
		expect([values(outputs.Good), values(outputs.Bad)]).toEqual([[3], [2, 4]]);
	});
});
