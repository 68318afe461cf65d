const { createWorld, numbered } = require('../../support/job-world');

test('60 MB of answers come back in any order, with each chunk read once', async () => {
	const textOf = (prompt) => `語🎉 ${prompt}`.padEnd(30_000, 'x');
	const world = await createWorld({ answer: ({ prompt }) => ({ text: textOf(prompt) }) });
	const prompts = numbered(2000);
	await world.run(prompts);
	const shuffled = prompts.map((_, index) => prompts[(index * 257) % prompts.length]);
	const jobId = await world.plan(shuffled);

	const run = jest.spyOn(world.database, 'run');
	const rows = await world.rows(jobId);
	const chunksRead = run.mock.results.flatMap(({ value }) =>
		value.rows.filter((row) => 'vendor_id' in row && 'body' in row).map(({ id }) => id),
	);
	expect(rows.filter(({ output }, index) => output !== textOf(shuffled[index]))).toEqual([]);
	expect(rows).toHaveLength(2000);
	expect(chunksRead.length).toBeGreaterThan(150);
	expect(chunksRead).toHaveLength(new Set(chunksRead).size);
});
