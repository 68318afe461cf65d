const { answerFor } = require('../../fake-vendor');
const { createWorld, numbered } = require('../../support/job-world');

const billedOrdinary = ({ vendor }) => [...vendor.billedOrdinary.keys()].sort();

describe('the pre-flight check', () => {
	const on = { preflight: true };
	const enough = numbered(30);

	test.each([
		['openai', 10_000],
		['anthropic', 30],
		['gemini', 30],
		['mistral', 30],
	])(
		'%s: a misspelt model on %d rows creates no batch, also on the second run',
		async (provider, count) => {
			const world = await createWorld({ provider });
			for (let run = 0; run < 2; run++) {
				const { job } = await world.check(
					await world.plan(numbered(count), { ...on, model: 'misspelt' }),
				);
				expect(job).toMatchObject({
					terminalReason: 'failed',
					notice: expect.stringContaining('misspelt'),
				});
			}
			expect(world.vendor.calls.map(({ kind }) => kind)).toEqual(Array(2).fill('ordinary'));
		},
	);

	test.each([
		[19, []],
		[20, ['Row 0.']],
	])('on %d rows sends %j ahead and keeps the answer', async (count, ahead) => {
		const world = await createWorld();
		world.expectAnsweredOnce(await world.run(numbered(count), on), numbered(count));
		expect(billedOrdinary(world)).toEqual(ahead);
	});

	test.each(['azure', 'custom'])(
		'%s: does not block an endpoint that takes only batches',
		async (provider) => {
			const world = await createWorld({ provider, batchOnly: true });
			world.expectAnsweredOnce(await world.run(enough, on), enough);
		},
	);

	test('does not blame the settings for one bad row', async () => {
		const world = await createWorld({
			answer: ({ prompt }) => prompt === 'Row 0.' && { error: { status: 400 } },
		});
		expect((await world.run(enough, on)).job.counts).toMatchObject({ success: 29, error: 1 });
	});
});

test('the pre-flight check passes when only the last row is new and all before it are refused', async () => {
	const prompts = [...numbered(29), 'New.'];
	const refusal = { error: { status: 400, message: 'Not allowed' } };
	const world = await createWorld({
		answer: ({ prompt }) => (prompt === 'New.' ? undefined : refusal),
	});
	const { rows } = await world.run(prompts, { preflight: true });
	expect(rows.at(-1).output).toBe(answerFor('New.'));
});
