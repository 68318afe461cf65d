const { HOUR, MINUTE, cancelJob } = require('../../../src/batch');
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

describe('input', () => {
	test('a lone surrogate is made well-formed before it is hashed and sent', async () => {
		const world = await createWorld();
		world.expectAnsweredOnce(await world.run([{ prompt: 'a\ud83d', systemPrompt: '\udc00' }]), [
			'a\ufffd',
		]);
		const { job } = await world.run([{ prompt: 'a\ufffd', systemPrompt: '\ufffd' }]);
		expect(job.reusedCount).toBe(1);
	});

	test('blank rows are skipped, and a job of nothing else ends without a call', async () => {
		const world = await createWorld();
		expect(statusesOf((await world.run(['', ' \n'])).rows)).toEqual(['skipped', 'skipped']);
		expect((await world.run([])).job.requestCount).toBe(0);
		expect(world.vendor.calls).toEqual([]);
	});

	test('a job is split by count', async () => {
		const world = await createWorld({
			adapterLimits: { maxRequests: 4 },
			limits: { maxRequests: 4 },
		});
		world.expectAnsweredOnce(await world.run(prompts), prompts);
		expect(world.vendor.batches.map((batch) => batch.requestCount).sort()).toEqual([2, 4, 4]);
	});

	test.each(['openai', 'anthropic'])(
		'%s: a job is split by encoded bytes, and an oversized row fails alone',
		async (provider) => {
			const limits = { adapterLimits: { maxPayloadBytes: 3000 }, limits: { maxBytes: 3000 } };
			const world = await createWorld({ provider, ...limits });
			const wide = prompts.map((prompt) => prompt + '語'.repeat(300));
			const { rows } = await world.run(['語'.repeat(1100), ...wide]);
			expect(rows[0].metadata).toMatchObject({
				status: 'error',
				error: expect.stringMatching(/limit/),
			});
			world.expectAnsweredOnce({ rows: rows.slice(1) }, wide);
			expect(world.vendor.batches).toHaveLength(5);
		},
	);

	test.each([
		['openai', 'gpt-5-mini', 2],
		['anthropic', 'claude-opus-4-5', 1],
	])('%s: rows that also name %s make %d batches', async (provider, other, batchCount) => {
		const world = await createWorld({ provider });
		const requests = prompts.map((prompt, i) => ({ prompt, model: i % 2 ? other : world.model }));
		const result = await world.run(requests);
		world.expectAnsweredOnce(result, prompts);
		expect(result.rows[1].metadata.model).toContain(other);
		expect(world.vendor.batches).toHaveLength(batchCount);
	});
});

describe('transport', () => {
	describe.each(['openai', 'anthropic', 'gemini'])('on %s', (provider) => {
		test.each([{ status: 500 }, { status: 408 }, { drop: true }])(
			'a create that is accepted and then fails with %j makes one batch',
			async (failure) => {
				const world = await createWorld({ provider, durationMs: HOUR });
				world.vendor.fault({ on: 'create', accepted: true, ...failure });
				world.expectAnsweredOnce(await world.run(prompts), prompts);
				expect(world.calls('create')).toHaveLength(1);
			},
		);

		test.each([{ truncate: 0.3 }, { truncateAtLine: 3 }])(
			'a download that ends early, %j, is fetched again',
			async (cut) => {
				const world = await createWorld({ provider });
				world.vendor.fault({ on: 'download', ...cut });
				world.expectAnsweredOnce(await world.run(prompts), prompts);
				expect(world.calls('download')).toHaveLength(2);
			},
		);

		test.each([true, 'drop', 'unreachable'])(
			'an outage (%s) of three hours fails nothing',
			async (outage) => {
				const world = await createWorld({ provider, durationMs: HOUR });
				const jobId = await world.submit(prompts);
				world.vendor.outage = outage;
				expect((await world.wait(jobId, 3 * HOUR)).notice).toMatch(/tried again/);
				world.vendor.outage = false;
				world.expectAnsweredOnce(await world.finish(jobId), prompts);
			},
		);
	});

	test.each(['get', 'download'])('a %s that answers 404 for a while is tried again', async (on) => {
		const world = await createWorld();
		const jobId = await world.submit(prompts);
		world.vendor.fault({ on, status: 404, times: Infinity });
		expect((await world.wait(jobId, 45 * MINUTE)).status).toBe('in_progress');
		world.vendor.clearFaults();
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test('a batch that stays lost ends as missing, names itself and is not bought again', async () => {
		const world = await createWorld();
		world.vendor.fault({ on: 'get', status: 404, times: Infinity });
		const { job, rows } = await world.run(prompts);
		expect(job.counts.missing).toBe(10);
		expect(rows[0].metadata.error).toContain(world.vendor.batches[0].id);
		expect(world.vendor.batches).toHaveLength(1);
	});

	test('a fresh upload that is not found yet is waited for', async () => {
		const world = await createWorld();
		world.vendor.fault({ on: 'create', status: 404, message: 'File not found', times: 7 });
		world.expectAnsweredOnce(await world.run(prompts), prompts);
	});

	test('line separators and characters split across chunks come through whole', async () => {
		const text = 'a\u2028b\r\n🎉語';
		const world = await createWorld({ answer: () => ({ text }) });
		world.vendor.fault({ on: 'download', chunkBytes: 1 });
		expect((await world.run(['one'])).rows[0].output).toBe(text);
	});

	test('embeddings are stored and read in bounded pieces, never as one string', async () => {
		const world = await createWorld();
		const options = { model: 'text-embedding-3-small', output: { kind: 'embedding' } };
		const { rows } = await world.run(numbered(60), options);
		expect(rows.map(({ output }) => output.length)).toEqual(Array(60).fill(1536));
		const sizes = world.database.run('select length(body) as size from answers').rows;
		expect(sizes.length).toBeGreaterThan(2);
		expect(Math.max(...sizes.map(({ size }) => size))).toBeLessThan(500_000);
	});

	test('a vendor file that cannot be deleted is only a warning', async () => {
		const world = await createWorld();
		world.vendor.fault({ on: 'deleteFile', status: 403 });
		world.expectAnsweredOnce(await world.run(prompts), prompts);
		expect(world.warnings).toEqual([expect.stringMatching(/Could not delete/)]);
	});

	test.each(['get', 'upload', 'create'])('a long Retry-After on a %s is honoured', async (on) => {
		const world = await createWorld();
		world.vendor.fault({ on, status: 429, retryAfter: 900 });
		const jobId = await world.submit(prompts);
		await world.check(jobId);
		const callCount = world.vendor.calls.length;
		await world.wait(jobId, 14 * MINUTE);
		expect(world.vendor.calls).toHaveLength(callCount);
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test('a revoked key fails the wait clearly, and a new key picks the job up', async () => {
		const world = await createWorld({ durationMs: HOUR });
		const jobId = await world.submit(prompts);
		world.vendor.apiKey = 'new-key';
		await expect(world.wait(jobId)).rejects.toMatchObject({
			fault: 'auth',
			remedy: expect.stringMatching(/key/),
		});
		world.context = await world.connect();
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});
});

describe('a create with no clear answer', () => {
	async function lostCreate(provider, accepted, settings) {
		const world = await createWorld({ provider, ...settings });
		world.vendor.fault({ on: 'create', accepted, drop: true });
		return world;
	}

	test('is not sent again while lookups fail, and says what to check', async () => {
		const world = await lostCreate('openai', false);
		world.vendor.fault({ on: 'list', status: 500, times: Infinity });
		const jobId = await world.submit(prompts);
		expect((await world.wait(jobId, 3 * HOUR)).notice).toMatch(/not known.*console/);
		expect(world.calls('create')).toHaveLength(1);
		world.vendor.clearFaults();
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
		expect(world.uploads()).toEqual([]);
	});

	test('holds its rows for two minutes when nothing was made', async () => {
		const world = await lostCreate('openai', false);
		const jobId = await world.submit(prompts);
		await world.wait(jobId, 2 * MINUTE);
		expect(world.vendor.batches).toHaveLength(0);
		world.pass(1);
		await world.check(jobId);
		expect(world.vendor.batches).toHaveLength(1);
	});

	test.each([
		['openai', 'list'],
		['anthropic', 'download'],
	])('%s: is found after a spell of 404s on %s', async (provider, on) => {
		const world = await lostCreate(provider, true);
		world.vendor.fault({ on, status: 404, times: Infinity });
		const jobId = await world.submit(prompts);
		await world.wait(jobId, 30 * MINUTE);
		world.vendor.clearFaults();
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test('is found behind a look-alike whose results are gone', async () => {
		const world = await lostCreate('anthropic', true, { hold: true });
		const jobId = await world.submit(prompts);
		world.pass(MINUTE);
		const { id } = world.vendor.addForeignBatch({ vendor: 'anthropic', requestCount: 10 });
		world.vendor.release();
		world.vendor.dropResults(id);
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test('is found though another endpoint once gave a batch the same id', async () => {
		const earlier = await createWorld({ provider: 'anthropic' });
		await earlier.run(prompts);
		const world = await lostCreate('anthropic', true);
		world.context = await world.connect({ store: earlier.context.store, account: 'other' });
		world.expectAnsweredOnce(await world.run(prompts), prompts);
		expect(world.vendor.batches[0].id).toBe(earlier.vendor.batches[0].id);
	});

	test('never has an unproven batch cancelled', async () => {
		const world = await lostCreate('anthropic', false, { hold: true });
		world.vendor.addForeignBatch({ vendor: 'anthropic', requestCount: 10 });
		const jobId = await world.submit(prompts);
		await cancelJob(world.context, jobId);
		await world.wait(jobId, HOUR);
		world.vendor.release();
		expect((await world.finish(jobId)).job.counts.cancelled).toBe(10);
		expect(world.calls('cancel')).toEqual([]);
	});

	test.each([
		[
			'no list',
			'custom',
			({ vendor }) => vendor.fault({ on: 'list', status: 404, times: Infinity }),
		],
		['no lines', 'anthropic', ({ vendor }) => (vendor.answer = () => ({ lost: true }))],
	])('with %s to go by, asks a person, who can cancel the job', async (_, provider, hide) => {
		const world = await lostCreate(provider, true);
		hide(world);
		const jobId = await world.submit(prompts);
		await expect(world.wait(jobId)).rejects.toMatchObject({
			message: expect.stringMatching(/not known/),
			remedy: expect.stringContaining(jobId),
		});
		expect((await cancelJob(world.context, jobId)).counts.missing).toBe(10);
		expect(world.calls('create')).toHaveLength(1);
	});
});
