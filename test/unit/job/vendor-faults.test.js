const { HOUR, MINUTE, SECOND } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');

const prompts = numbered(10);

describe('a vendor that fails', () => {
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

	test.each(['get', 'download', 'list'])('one 403 on a %s does not end the wait', async (on) => {
		const world = await createWorld({ durationMs: HOUR });
		const jobId = await world.plan(prompts);
		// A lost create whose first lookup fails too, so that a later check must look it up.
		world.vendor.fault({ on: 'create', accepted: true, drop: true });
		world.vendor.fault({ on: 'list', status: 500, times: Infinity });
		await world.check(jobId);
		world.vendor.clearFaults();
		world.vendor.fault({ on, status: 403 });
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test("one 403 does not end the wait for a vendor's own batch", async () => {
		const world = await createWorld();
		const { id } = world.vendor.addForeignBatch({ vendor: 'openai', prompts });
		world.vendor.fault({ on: 'get', status: 403 });
		expect((await world.wait(id)).status).toBe('ended');
	});

	test('a 403 that lasts fails the wait within seconds, with its message', async () => {
		const world = await createWorld({ durationMs: HOUR });
		const jobId = await world.submit(prompts);
		const startedAt = world.clock.time;
		world.vendor.fault({ on: 'get', status: 403, message: 'Key disabled', times: Infinity });
		await expect(world.wait(jobId)).rejects.toThrow(/Key disabled/);
		expect(world.clock.time - startedAt).toBeLessThan(5 * SECOND);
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
