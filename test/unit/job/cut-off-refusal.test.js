const { createWorld, numbered, statusesOf } = require('../../support/job-world');

const message =
	'Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.';

describe.each([
	['in a batch', {}],
	['in ordinary calls', { deadlineMinutes: 0 }],
])('a 400 that says the answer was cut off, %s', (_, options) => {
	test.each([1, 3])('fails one row of %i, and not the job', async (count) => {
		const world = await createWorld({ provider: 'openai' });
		world.vendor.answer = ({ prompt }) =>
			prompt === 'Row 0.' ? { error: { status: 400, message } } : undefined;
		const { rows, job } = await world.run(numbered(count), options);
		expect(job.failure).toBeNull();
		expect(statusesOf(rows)).toEqual(['invalid_output', 'success', 'success'].slice(0, count));
		expect(rows[0].metadata.error).toMatch(/Raise 'Max Tokens'/);
	});
});
