const { createWorld, numbered, statusesOf } = require('../../support/job-world');
const { object, text } = require('../output/builders');

const JSON_JOB = { output: { kind: 'json', schema: object({ label: text }) } };
const INVALID = { status: 400, message: 'Request contains an invalid argument.' };
const prompts = numbered(3);
const enforced = ({ vendor }) => vendor.batches.map(({ requests }) => Boolean(requests[0].schema));

function expectAnsweredOnce(world, { rows }) {
	expect(statusesOf(rows)).toEqual(['success', 'success', 'success']);
	expect([...world.vendor.billed.values()]).toEqual([1, 1, 1]);
}

describe('a schema that Gemini refuses in a batch goes in the prompt alone', () => {
	test('when each line is refused, with one attempt and in another process', async () => {
		const answer = ({ schema }) => schema && { error: INVALID };
		const world = await createWorld({ provider: 'gemini', answer });
		const jobId = await world.submit(prompts, { ...JSON_JOB, maxAttempts: 1 });
		await world.check(jobId, false);
		world.context = await world.connect();
		expectAnsweredOnce(world, await world.finish(jobId));
		expect(enforced(world)).toEqual([true, false]);
	});

	test('when the batch fails', async () => {
		const world = await createWorld({ provider: 'gemini', hold: true });
		const jobId = await world.submit(prompts, JSON_JOB);
		world.vendor.finish(world.vendor.batches[0].id, { ...INVALID, status: 'failed' });
		world.vendor.release();
		expectAnsweredOnce(world, await world.finish(jobId));
		expect(enforced(world)).toEqual([true, false]);
	});

	test('when the create is refused', async () => {
		const world = await createWorld({ provider: 'gemini' });
		world.vendor.fault({ on: 'create', ...INVALID });
		expectAnsweredOnce(world, await world.run(prompts, JSON_JOB));
		expect(enforced(world)).toEqual([false]);
	});
});

test.each([
	['JSON', JSON_JOB, 2],
	['text', {}, 1],
])('a row for %s that is always refused ends as an error', async (_, options, batches) => {
	const world = await createWorld({ provider: 'gemini', answer: () => ({ error: INVALID }) });
	expect(statusesOf((await world.run(['a'], options)).rows)).toEqual(['error']);
	expect(world.vendor.batches).toHaveLength(batches);
});

test('a retry for another reason keeps the schema', async () => {
	const answer = ({ attempt }) => attempt === 1 && { error: { status: 500 } };
	const world = await createWorld({ provider: 'gemini', answer });
	expectAnsweredOnce(world, await world.run(prompts, JSON_JOB));
	expect(enforced(world)).toEqual([true, true]);
});
