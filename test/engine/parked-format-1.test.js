// The Collect step alone. test/e2e/upgrade.test.js parks whole waits under the earlier release.
const { parseRowOptions } = require('../../nodes/LlmBatch/items/row-shape');
const { HOUR, MINUTE, startWait } = require('../../src/batch');
const { answerFor } = require('../fake-vendor');
const { breakStore, code, current, rowsOf, submit } = require('./harness');
const { createInstance, WAITER } = require('./instance');

const rows = rowsOf('one', 'two');

let n8n;
beforeEach(() => void (n8n = createInstance()));

async function collect(onError) {
	current.vendor.hold = true;
	const job = await submit(rows);
	const pause = code('Pause', async (items, node) => {
		await node.putExecutionToWait(new Date('3000-01-01'));
		return [items];
	});
	const caller = await n8n.start([pause], [{ secret: 'kept' }]);
	const ticket = JSON.stringify({
		format: 1,
		parentExecutionId: caller.id,
		jobIds: [job.jobId],
		settings: { pollSeconds: 10, timeoutHours: 1, cancelOnTimeout: false, waitMode: 'park' },
		timeoutAt: Date.now() + HOUR,
		onError,
		delivery: { kind: 'rows', options: parseRowOptions({}), output: { kind: 'text' } },
		state: { ...startWait(1, 10), jobs: [job], nextCheckAt: Date.now() },
	});
	const node = { name: 'Collect', type: WAITER, parameters: { step: 'Collect', ticket } };
	return await n8n.start([node], [{}]);
}

const jsonOf = ({ outputs }) => outputs.Collect[0].map(({ json }) => json);

test('it waits, rides out a fault of the store, and gives the rows', async () => {
	const outer = await collect('stop');
	await breakStore(1);
	await n8n.resume(outer);
	current.vendor.release();
	await n8n.pass(MINUTE);
	expect(jsonOf(outer)).toMatchObject(rows.map((row) => ({ ...row, output: answerFor(row.text) })));
});

test('it keeps the first timeout', async () => {
	const outer = await collect('stop');
	await n8n.pass(61 * MINUTE);
	expect(outer.error.message).toContain('did not end within');
});

test("under Continue it fails the job's rows one by one, and shows no other execution's", async () => {
	const outer = await collect('continue');
	await n8n.pass(61 * MINUTE);
	expect(jsonOf(outer)).toMatchObject(
		rows.map((row) => ({ ...row, llmBatch: { status: 'error' } })),
	);
	expect(outer.saved).not.toContain('secret');
});
