const { DAY, MINUTE, listenOnce, openJob } = require('../../../src/batch');
const { START, createWorld, numbered } = require('../../support/job-world');
const { describeListeners } = require('../../support/listener-scenarios');

describeListeners(createWorld);

test('a listener tries a job with a lasting fault ever more rarely, and lets it expire', async () => {
	const world = await createWorld();
	world.vendor.fault({ on: 'create', status: 402, times: Infinity });
	const jobId = await world.plan(numbered(3), {}, { detached: true });
	const triedAt = [];
	const onFault = () => triedAt.push((world.clock.time - START) / MINUTE);
	const listener = { key: 'key', workflowId: 'workflow', announce: jest.fn(), onFault };
	const [busy, pauses] = [new Set(), new Map()];
	const listenFor = async (minutes) => {
		for (let minute = 0; minute < minutes; minute++, world.pass(MINUTE)) {
			await listenOnce(world.context, listener, busy, pauses);
		}
	};
	await listenFor(200);
	expect(triedAt).toEqual([0, 2, 6, 14, 30, 62, 122, 182]);
	expect((await openJob(world.context, jobId)).purge_at).toBe(START + 30 * DAY);

	world.vendor.clearFaults();
	await listenFor(60);
	expect(listener.announce).toHaveBeenCalledTimes(1);
});
