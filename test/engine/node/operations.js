const { rmSync } = require('node:fs');
const { join } = require('node:path');
const { answerFor } = require('../../fake-vendor');
const { closeStores } = require('../../../nodes/LlmBatch/runtime/store');
const { answered, billed, current, execute, locator, metadata, operate } = require('./harness');
const { refuseBadRows, rowsOf, run, sink, step, submit, userFolder } = require('./harness');

const rows = rowsOf('one', 'two', 'three');
const NONE = { success: 0, error: 0, invalid_output: 0, expired: 0, cancelled: 0, missing: 0 };
const counts = (some) => ({ ...NONE, skipped: 0, unsent: 0, pending: 0, ...some });
const ids = ({ json }) => json.map(({ id }) => id);

describe('Run', () => {
	test('gives each row back in order, answered and paired', async () => {
		const { items, messages } = await run({}, rows);
		expect(items).toEqual(rows.map((row, index) => answered(row, index)));
		expect(messages).toEqual([]);
		expect(billed()).toEqual({ one: 1, two: 1, three: 1 });
	});

	test.each([
		['anthropic', 'claude-haiku-4-5'],
		['gemini', 'gemini-2.5-flash'],
		['azure', 'my-deployment'],
		['custom', 'mistral-small-latest'],
	])('answers through %s', async (provider, model) => {
		const { json } = await run({ provider, model: locator(model) }, rows);
		expect(json).toMatchObject(rows.map((row) => ({ ...row, output: answerFor(row.text) })));
	});

	test.each([
		['plain text', 'gpt-4.1'],
		['a plain expression', '={{ $json.model }}'],
		['a locator with an expression', locator('={{ $json.model }}')],
		['a locator from the list', { __rl: true, mode: 'list', value: 'gpt-4.1' }],
		['a locator without its marker', { mode: 'id', value: 'gpt-4.1' }],
		['text with a prefix and spaces', locator(' openai:gpt-4.1\n')],
	])('takes the model as %s', async (_, model) => {
		const { json } = await run({ model }, [{ text: 'one', model: ' gpt-4.1 ' }]);
		expect(json[0].llmBatch).toEqual(metadata(0, { model: 'gpt-4.1' }));
	});

	test.each([
		[false, 'in_progress', 'goes on at the vendor'],
		[true, 'cancelled', 'It was cancelled'],
	])('times out, with cancelOnTimeout %s', async (cancelOnTimeout, status, remedy) => {
		current.vendor.hold = true;
		const { error } = await run({ options: { timeoutHours: 0.00001, cancelOnTimeout } }, rows);
		expect(error.message).toContain("'Timeout (Hours)'");
		expect(error.description).toContain(remedy);
		expect(current.vendor.batches).toMatchObject([{ status }]);

		current.vendor.release();
		const [jobId] = /job_\w+/.exec(error.description);
		const options = { statuses: ['success', 'cancelled'] };
		expect(ids(await operate('getResults', [{ jobId }], { options }))).toEqual([1, 2, 3]);
	});
});

describe('Submit and Wait', () => {
	test('Submit gives one small job item, paired with every row', async () => {
		current.vendor.hold = true;
		const { items } = await operate('submit', rows);
		expect(items).toEqual([
			{
				json: {
					jobId: expect.stringMatching(/^job_[0-9a-f]{32}$/),
					status: 'in_progress',
					terminalReason: null,
					provider: 'openai',
					model: 'gpt-4o-mini',
					requestCount: 3,
					reusedCount: 0,
					counts: counts({ pending: 3 }),
					finishedCount: 0,
					batchIds: [current.vendor.batches[0].id],
					usage: { inputTokens: 0, outputTokens: 0 },
					costUsd: 0,
					savedUsd: 0,
					submittedAt: expect.any(String),
					completedAt: null,
					droppedLines: { repeated: 0, foreign: 0 },
					notice: null,
				},
				pairedItem: [{ item: 0 }, { item: 1 }, { item: 2 }],
			},
		]);
	});

	test('Submit hints at rows that are not sent yet, and Wait sends them', async () => {
		current.vendor.fault({ on: 'create', status: 429, retryAfter: 0 });
		const { json, messages } = await operate('submit', rows);
		expect(messages).toContainEqual(expect.stringContaining('3 rows are not sent yet'));
		expect((await operate('wait', json)).json).toMatchObject([{ terminalReason: 'succeeded' }]);
		expect(billed()).toEqual({ one: 1, two: 1, three: 1 });
	});

	test('a single check polls once and keeps the fields added to the job item', async () => {
		current.vendor.hold = true;
		const job = { ...(await submit(rows)), ticket: 7 };
		current.vendor.calls.length = 0;
		const { items } = await operate('wait', [job], { waitUntil: 'now' });
		expect(items).toEqual([{ json: job, pairedItem: { item: 0 } }]);
		expect(current.vendor.calls.map(({ kind }) => kind)).toEqual(['get']);
	});

	test('Wait holds until every job has ended', async () => {
		current.vendor.hold = true;
		const jobs = [await submit(rows), await submit(rowsOf('four'))];
		current.vendor
			.fault({ on: 'get', skip: 3, until: true })
			.hit.then(() => current.vendor.release());
		const { items } = await operate('wait', [...jobs, jobs[0]]);
		expect(items).toMatchObject(
			[...jobs, jobs[0]].map(({ jobId, requestCount: success }, item) => ({
				json: { jobId, terminalReason: 'succeeded', counts: counts({ success }) },
				pairedItem: { item },
			})),
		);
	});

	test.each([
		['plain text', (id) => id],
		['a plain expression', () => '={{ $json.job }}'],
		['a locator with spaces', (id) => locator(` ${id}\n`)],
		['a locator with an expression', () => locator('={{ $json.job.trim() }}')],
	])('takes the job ID as %s', async (_, toParameter) => {
		const { jobId } = await submit(rows);
		const { json } = await operate('wait', [{ job: jobId }], { jobId: toParameter(jobId) });
		expect(json).toMatchObject([{ jobId, status: 'ended' }]);
	});

	test('Submit, Wait and Get Results keep each row linked to its source', async () => {
		const nodes = [step('submit'), step('wait'), step('getResults')];
		const { outputs } = await execute(
			[...nodes, sink('Sink', "={{ $('Source').item.json.id }}")],
			rows,
		);
		const sourceOverwrite = { previousNode: 'Source' };
		expect(outputs.getResults[0]).toMatchObject(
			rows.map((row, item) => answered(row, item, { item, sourceOverwrite })),
		);
		expect(outputs.Sink[0].map(({ json }) => json.value)).toEqual([1, 2, 3]);
	});
});

describe('Get Results', () => {
	test('gives the rows in a later execution, paired with their job item', async () => {
		const jobs = [await submit(rows), await submit(rowsOf('four'))];
		const { items } = await operate('getResults', jobs);
		expect(items).toEqual([
			...rows.map((row, index) => answered(row, index, 0)),
			answered({ id: 1, text: 'four' }, 0, 1),
		]);
	});

	test.each([
		[{ offset: 1, limit: 2 }, [2, 3]],
		[{ offset: '3', limit: '50' }, [4, 5]],
		[{ offset: 9 }, []],
		[{ statuses: ['error', 'skipped'] }, [2, 4, 5]],
		[{ statuses: ['error'], offset: 1 }, [4]],
		[{ statuses: [] }, [1, 2, 3, 4, 5]],
	])('selects %j', async (options, expected) => {
		refuseBadRows();
		const job = await submit(rowsOf('one', 'bad', 'three', 'bad too', ''));
		expect(ids(await operate('getResults', [job], { options }))).toEqual(expected);
	});

	test('points to Wait on an unfinished job, unless asked for the rows so far', async () => {
		current.vendor.hold = true;
		const mixed = rows.map((row, index) => ({ ...row, model: index ? 'gpt-4.1' : 'gpt-4o-mini' }));
		const job = await submit(mixed, { model: '={{ $json.model }}' });
		current.vendor.finish(current.vendor.batches.find((b) => b.requestCount === 1).id);

		const { error } = await operate('getResults', [job]);
		expect(error.message).toContain('has not ended (in progress: 1 of 3 rows finished)');
		expect(error.description).toContain('Wait for Job');
		const { items } = await operate('getResults', [job], { options: { rowsSoFar: true } });
		expect(items).toEqual([answered(mixed[0], 0, 0)]);
	});

	test('writes a JSONL file in which failed rows are lines too', async () => {
		refuseBadRows();
		const job = await submit(rowsOf('one\u2028😀', 'bad'));
		const node = { onError: 'continueErrorOutput' };
		const { items, failed } = await operate(
			'getResults',
			[job],
			{ options: { format: 'file' } },
			{ node },
		);
		expect(failed).toEqual([]);
		expect(items).toMatchObject([{ json: { jobId: job.jobId }, pairedItem: { item: 0 } }]);
		const { data, fileName } = items[0].binary.data;
		expect(fileName).toBe(`${job.jobId}.jsonl`);
		const lines = Buffer.from(data, 'base64').toString().trimEnd().split('\n');
		expect(lines.map((line) => JSON.parse(line))).toMatchObject([
			answered({ id: 1, text: 'one\u2028😀' }, 0).json,
			{ id: 2, output: null, llmBatch: { status: 'error' } },
		]);
	});

	test("collects a batch by the vendor's ID", async () => {
		const { batchIds } = await submit(rows);
		const { items } = await operate('getResults', [{ jobId: batchIds[0] }]);
		expect(items).toEqual(
			rows.map(({ text }, index) => ({
				json: { output: answerFor(text), llmBatch: metadata(index) },
				pairedItem: 0,
			})),
		);
	});

	test('warns of a selected input field that no row has', async () => {
		const job = await submit(rows);
		const { messages } = await operate('getResults', [job], {
			options: { inputFields: 'id, idd' },
		});
		expect(messages).toEqual([expect.stringContaining("'Input Fields to Include' names 'idd'")]);
	});

	test.each([
		['as it was', (list) => list],
		['as JSON in a cell', (list) => JSON.stringify(list)],
		['joined in a cell', (list) => list.join(', ')],
	])("names the vendor's batches when the store is lost, from a job item %s", async (_, toCell) => {
		const job = await submit(rows);
		await closeStores();
		rmSync(join(userFolder, '.n8n', 'llm-batch'), { recursive: true });
		const { error } = await operate('getResults', [{ ...job, batchIds: toCell(job.batchIds) }]);
		expect(error.message).toBe(
			`The store has no job ${job.jobId}. The vendor's batches: ${job.batchIds[0]}`,
		);
	});

	test('opens a job only with the credential that submitted it', async () => {
		const job = await submit(rows);
		const node = { credentials: { openAiApi: { id: 'another', name: 'Another' } } };
		const { error } = await operate('getResults', [job], {}, { node });
		expect(error.message).toContain('another credential');
	});
});

test('Cancel ends the job and keeps what had finished', async () => {
	current.vendor.hold = true;
	const job = await submit(rows);
	current.vendor.progress(job.batchIds[0], 1);
	const { outputs } = await execute([step('cancel'), step('wait'), step('getResults')], [job]);
	expect(outputs.cancel[0]).toMatchObject([
		{ json: { jobId: job.jobId }, pairedItem: { item: 0 } },
	]);
	expect(outputs.wait[0][0].json).toMatchObject({
		terminalReason: 'cancelled',
		counts: counts({ success: 1, cancelled: 2 }),
	});
	const statuses = outputs.getResults[0].map(({ json }) => json.llmBatch.status);
	expect(statuses).toEqual(['success', 'cancelled', 'cancelled']);
});

test("List shows the workflow's jobs once, newest first, and another's only by channel", async () => {
	const ended = await submit(rows);
	current.vendor.hold = true;
	const running = await submit(rowsOf('four'), { options: { channel: ' labels ' } });
	const list = async (options, where) =>
		(await operate('list', [{}, {}], { options }, where)).json.map(({ jobId }) => jobId);
	expect(await list({})).toEqual([running.jobId, ended.jobId]);
	expect(await list({ limit: 1 })).toEqual([running.jobId]);
	expect(await list({ jobStatus: 'ended' })).toEqual([ended.jobId]);
	expect(await list({}, { workflowId: 'other' })).toEqual([]);
	expect(await list({ channel: 'labels' }, { workflowId: 'other' })).toEqual([running.jobId]);
});

describe('Estimate', () => {
	test('shows the requests and their cost without calling the vendor', async () => {
		const { items } = await operate('estimate', rowsOf('one', ''), { systemPrompt: 'Be brief' });
		expect(items).toMatchObject([
			{
				json: {
					...{ requestCount: 2, sendCount: 1, skippedCount: 1, reusedCount: 0, batchCount: 1 },
					firstRequests: [{ model: 'gpt-4o-mini', systemPrompt: 'Be brief', prompt: 'one' }],
				},
				pairedItem: [{ item: 0 }, { item: 1 }],
			},
		]);
		expect(items[0].json.estimatedCostUsd).toBeGreaterThan(0);
		expect(current.vendor.calls).toEqual([]);
	});

	test('says how to price an unknown model', async () => {
		const { json, messages } = await operate('estimate', rows, { model: 'home-made' });
		expect(json[0].estimatedCostUsd).toBeNull();
		expect(messages).toEqual([expect.stringContaining('Input Price per Million Tokens')]);
	});
});
