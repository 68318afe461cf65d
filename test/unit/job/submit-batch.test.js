const { createWorld, numbered, statusesOf } = require('../../support/job-world');

const prompts = numbered(10);

describe('nothing is bought', () => {
	test('on a full disk', async () => {
		const world = await createWorld();
		const [{ page_count: pages }] = world.database.run('pragma page_count').rows;
		world.database.run(`pragma max_page_count = ${pages}`);
		await expect(world.run(numbered(500))).rejects.toMatchObject({
			message: expect.stringMatching(/full/),
			remedy: expect.stringMatching(/disk has room/),
		});
		expect(world.vendor.calls).toEqual([]);
	});

	test('while the intent cannot be written', async () => {
		const world = await createWorld();
		const jobId = await world.plan(prompts);
		world.onQuery = (text) => {
			if (text.startsWith('insert into "batches"')) throw new Error('database or disk is full');
		};
		expect((await world.check(jobId).catch((error) => error)).message).toMatch(/full/);
		expect([world.calls('create'), world.uploads()]).toEqual([[], []]);
		world.onQuery = undefined;
		world.expectAnsweredOnce(await world.finish(jobId), prompts);
	});

	test('by a check that may not spend, or by an execution stopped during its upload', async () => {
		const world = await createWorld();
		const jobId = await world.plan(prompts);
		await world.check(jobId, false);
		expect(world.vendor.calls).toEqual([]);
		await world.check(jobId, async () => world.calls('upload').length === 0);
		expect([world.calls('upload').length, world.calls('create'), world.uploads()]).toEqual([
			1,
			[],
			[],
		]);
	});
});

test('a row whose upload is too large even alone fails, and the others are sent', async () => {
	const world = await createWorld({ adapterLimits: { maxRequests: 1 } });
	world.vendor.fault({ on: 'upload', status: 413, message: 'Too large' });
	const { rows } = await world.run(numbered(6));
	expect(statusesOf(rows).sort()).toEqual(['error', ...Array(5).fill('success')]);
	expect(rows.find(({ output }) => output === null).metadata.error).toContain('Too large');
	expect(world.vendor.billed.size).toBe(5);
});
