const { HOUR, MINUTE, cancelJob } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');

const prompts = numbered(10);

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
