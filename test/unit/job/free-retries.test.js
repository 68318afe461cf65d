const { createWorld, numbered } = require('../../support/job-world');

const failingOnce = (error) => (request) => request.attempt === 1 && { error };

describe.each([{}, { deadlineMinutes: 0 }])('a slow download (%j)', (options) => {
	test.each([
		['openai', 'Timeout while downloading https://example.com/a.png.'],
		['anthropic', 'The request timed out while trying to download the file.'],
	])('is tried again on %s', async (provider, message) => {
		const world = await createWorld({ provider, answer: failingOnce({ status: 400, message }) });
		world.expectAnsweredOnce(await world.run(numbered(2), options), numbered(2));
	});
});

test('a dead link is not tried again', async () => {
	const message = 'Error while downloading https://example.com/timeout.png.';
	const world = await createWorld({ answer: failingOnce({ status: 400, message }) });
	expect((await world.run(['a'])).job.counts).toMatchObject({ error: 1 });
});

test('a row that Gemini dropped is sent again', async () => {
	const error = { status: 499, message: 'The operation was cancelled.' };
	const world = await createWorld({ provider: 'gemini', answer: failingOnce(error) });
	world.expectAnsweredOnce(await world.run(numbered(2)), numbered(2));
});

test('a batch that failed because its fresh upload was not found is made again', async () => {
	const world = await createWorld({ hold: true });
	const jobId = await world.submit(numbered(2));
	world.vendor.finish(world.vendor.batches[0].id, {
		status: 'failed',
		code: 'invalid_request',
		message: 'Cannot find file file-abc, or organization org-test does not have access to it.',
	});
	world.vendor.release();
	world.expectAnsweredOnce(await world.finish(jobId), numbered(2));
	expect(world.uploads()).toEqual([]);
});
