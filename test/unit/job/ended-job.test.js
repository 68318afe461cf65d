const { cancelJob } = require('../../../src/batch');
const { createWorld, numbered, statusesOf } = require('../../support/job-world');

const prompts = numbered(4);

test.each([
	['succeeded', undefined],
	['partial', ({ prompt }) => prompt === 'Row 0.' && { error: { status: 400 } }],
])('a job that ended as %s is not counted again after a change in its scope', async (_, answer) => {
	const world = await createWorld({ answer });
	const { jobId, job } = await world.run(prompts);
	await world.run(['Another']);
	const queries = [];
	world.onQuery = (text) => queries.push(text);
	expect((await world.check(jobId)).job).toEqual(job);
	expect(queries.join()).not.toMatch(/"(links|requests)"/);
});

test('an ended job that was stored unfrozen reads as it did, and is frozen from then on', async () => {
	const world = await createWorld();
	const jobId = await world.plan(prompts);
	const job = await cancelJob(world.context, jobId);
	world.database.run('update links set status = null');
	world.database.run(`update jobs set tally = json_set(tally, '$.basis', '[2,{}]')`);
	expect(statusesOf(await world.rows(jobId))).toEqual(Array(4).fill('cancelled'));
	expect((await world.check(jobId)).job).toEqual(job);
	await world.run(prompts);
	expect((await world.check(jobId)).job).toEqual(job);
	expect(statusesOf(await world.rows(jobId))).toEqual(Array(4).fill('cancelled'));
});

test('a failed row keeps its reason when a job that shares its request answers it', async () => {
	let isDown = true;
	const answer = ({ prompt }) =>
		isDown &&
		prompt !== 'Row 0.' && { error: { status: 500, message: `No luck\0 with ${prompt}` } };
	const world = await createWorld({ answer });
	const first = await world.plan(prompts, { maxAttempts: 1 });
	const second = await world.plan(prompts);
	const { rows } = await world.finish(first);
	expect(rows[2].metadata.error).toContain('with Row 2.');
	isDown = false;
	expect(statusesOf((await world.finish(second)).rows)).toEqual(Array(4).fill('success'));
	const later = await world.rows(first);
	expect(statusesOf(later)).toEqual(['success', 'error', 'error', 'error']);
	expect(later.map(({ metadata }) => metadata.error)).toEqual(
		rows.map(({ metadata }) => metadata.error?.replace('\0', '') ?? null),
	);
});
