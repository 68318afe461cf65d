const { DAY, SECOND, cleanUp } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');
const { describeCleanUp } = require('../../support/stored-job-scenarios');

describeCleanUp(createWorld);

test('a slow clean-up stops early, gets somewhere each time, and goes on if given the time', async () => {
	const world = await createWorld();
	for (const prompt of numbered(30)) await world.run([prompt], { retentionDays: 1 });
	world.pass(2 * DAY);
	world.onQuery = () => world.pass(SECOND);
	const count = (table) => world.database.run(`select 1 from ${table}`).rows.length;
	await cleanUp(world.context);
	expect([count('jobs'), count('batches')]).toEqual([29, 29]);
	await cleanUp(world.context, Infinity);
	expect([count('jobs'), count('batches'), world.vendor.files]).toEqual([0, 0, []]);
});
