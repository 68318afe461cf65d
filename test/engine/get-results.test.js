const { rmSync } = require('node:fs');
const { join } = require('node:path');
const { closeStores } = require('../../nodes/LlmBatch/runtime/store');
const { answerFor } = require('../fake-vendor');
const { answered, current, metadata, operate, refuseBadRows, rowsOf } = require('./harness');
const { submit, userFolder } = require('./harness');

const rows = rowsOf('one', 'two', 'three');
const ids = ({ json }) => json.map(({ id }) => id);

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
