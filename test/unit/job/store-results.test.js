const { HOUR, cancelJob } = require('../../../src/batch');
const { answerFor } = require('../../fake-vendor');
const { createWorld, numbered, statusesOf } = require('../../support/job-world');

const prompts = numbered(10);
const JSON_OUTPUT = {
	kind: 'json',
	schema: { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] },
};
const onlyFor = (prompt, answer) => (request) => request.prompt === prompt && answer;

describe('results', () => {
	test('are joined by id: the first of a repeat wins, and strays are counted and dropped', async () => {
		const world = await createWorld();
		const withId = (line, id) => JSON.stringify({ ...JSON.parse(line), custom_id: id });
		const mangle = (lines) => [
			withId(lines[0], undefined),
			withId(lines[1], '0123456789abcdef-0'),
			...lines,
			withId(lines[2], JSON.parse(lines[3]).custom_id),
		];
		world.vendor.fault({ on: 'download', mangle });
		const result = await world.run(prompts);
		world.expectAnsweredOnce(result, prompts);
		expect(result.job.droppedLines).toEqual({ repeated: 1, foreign: 2 });
	});

	test('with only an error file, every row has its own reason and is not sent again', async () => {
		const answer = ({ prompt }) => ({ error: { status: 400, message: `No to ${prompt}` } });
		const world = await createWorld({ answer });
		const { job, rows } = await world.run(prompts);
		expect(rows.map((row) => row.metadata.error)).toEqual(
			prompts.map((prompt) => expect.stringContaining(`No to ${prompt}`)),
		);
		expect(job).toMatchObject({ terminalReason: 'failed', counts: { error: 10 }, costUsd: 0 });
		expect(world.vendor.batches).toHaveLength(1);
	});

	test.each([{ statusZero: true }, { omit: true }, { error: { status: 500 } }])(
		'an unbilled failure, %j, is retried alone',
		async (failure) => {
			const answer = ({ prompt, attempt }) => prompt === 'Row 3.' && attempt === 1 && failure;
			const world = await createWorld({ answer });
			const result = await world.run(prompts);
			world.expectAnsweredOnce(result, prompts);
			expect(world.vendor.batches.map((batch) => batch.requestCount)).toEqual([10, 1]);
			expect(result.rows[3].metadata.attempts).toBe(2);
		},
	);

	test('retries stop at maxAttempts', async () => {
		const world = await createWorld({ answer: onlyFor('Row 3.', { error: { status: 500 } }) });
		const { job, rows } = await world.run(prompts, { maxAttempts: 4 });
		expect(rows[3].metadata).toMatchObject({ status: 'error', attempts: 4 });
		expect([job.terminalReason, job.batchIds.length]).toEqual(['partial', 4]);
	});

	test('lines that the counts promise are downloaded again, then missing and possibly billed', async () => {
		const world = await createWorld({ answer: onlyFor('Row 3.', { lost: true }) });
		const { job, rows } = await world.run(prompts);
		expect(world.calls('download')).toHaveLength(2);
		expect(job.counts).toMatchObject({ success: 9, missing: 1 });
		expect(rows[3].metadata).toMatchObject({
			costUsd: null,
			error: expect.stringMatching(/billed/),
		});
		expect(world.vendor.billed.get('Row 3.')).toBe(1);
	});

	test.each([
		[1, 10],
		[Infinity, 9],
	])('a line that is not JSON in %d downloads leaves %d answers', async (times, success) => {
		const world = await createWorld();
		world.vendor.fault({
			on: 'download',
			times,
			mangle: ([first, ...rest]) => [first.replace('{', '?'), ...rest],
		});
		const { job } = await world.run(prompts);
		expect(job.counts).toMatchObject({ success, missing: 10 - success });
		expect([world.calls('download').length, world.vendor.batches.length]).toEqual([2, 1]);
	});

	describe.each(['openai', 'anthropic', 'mistral'])('on %s', (provider) => {
		test.each([
			['expired', 'expired'],
			['cancelled', 'cancelled'],
		])('a batch %s with one row done keeps that answer', async (ending, status) => {
			const world = await createWorld({ provider, hold: true });
			const jobId = await world.submit(prompts, { maxAttempts: 1 });
			const [{ id }] = world.vendor.batches;
			world.vendor.progress(id, 1);
			if (ending === 'expired') world.vendor.finish(id, { status });
			else await cancelJob(world.context, id);
			const { rows } = await world.finish(jobId);
			expect(rows[0].output).toBe(answerFor('Row 0.'));
			expect(statusesOf(rows.slice(1))).toEqual(Array(9).fill(status));
		});
	});

	test('only the rows that expired are sent again', async () => {
		const world = await createWorld({ durationMs: 40 * HOUR });
		const jobId = await world.submit(prompts);
		world.vendor.durationMs = 0;
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
		expect(world.vendor.batches.map((batch) => batch.requestCount)).toEqual([10, 4]);
	});

	test.each([
		['', undefined],
		['{"label": "ca', JSON_OUTPUT],
	])('output cut off at %j is invalid, and says to raise the cap', async (cutOff, output) => {
		const world = await createWorld({ answer: () => ({ cutOff }) });
		const { rows } = await world.run(['Row 0.'], { output });
		expect(rows[0].metadata.status).toBe('invalid_output');
		expect(rows[0].metadata.error).toMatch(/Max Tokens/);
		expect(world.vendor.billed.get('Row 0.')).toBe(1);
	});

	test('retryInvalid doubles the cap of a cut-off row, and the job counts every attempt', async () => {
		const world = await createWorld();
		const { job, rows } = await world.run([{ prompt: 'Row 0.', maxTokens: 16 }], {
			retryInvalid: true,
		});
		world.vendor.answer = ({ maxTokens }) => maxTokens < 64 && { cutOff: 'So far' };
		const retried = await world.run([{ prompt: 'Row 1.', maxTokens: 16 }], { retryInvalid: true });
		expect(world.vendor.batches.map(({ requests }) => requests[0].maxTokens)).toEqual([
			16, 16, 32, 64,
		]);
		expect(retried.rows[0].output).toBe(answerFor('Row 1.'));
		expect(job.costUsd).toBe(rows[0].metadata.costUsd);
		expect(retried.job.costUsd).toBeGreaterThan(retried.rows[0].metadata.costUsd);
	});

	test('when credit runs out, good rows are kept and the next run sends only the others', async () => {
		const error = { status: 429, code: 'insufficient_quota', message: 'You exceeded your quota' };
		const world = await createWorld({ answer: ({ prompt }) => prompt > 'Row 6.' && { error } });
		expect((await world.run(prompts)).job.counts).toMatchObject({ success: 7, error: 3 });
		world.vendor.answer = undefined;
		world.expectAnsweredOnce(await world.run(prompts), prompts);
		expect(world.vendor.batches.map((batch) => batch.requestCount)).toEqual([10, 3]);
	});
});
