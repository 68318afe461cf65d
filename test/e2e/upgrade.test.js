// Each scenario starts under an earlier release, and n8n is then restarted with the work tree's.
const { startN8n } = require('../../scripts/n8n');
const { callSub, editorRows, subTrigger } = require('./support/nodes');
const rowChecks = require('./support/rows');
const { PARK, WAYS } = require('./support/scene');
const { forEach, sideBySide } = require('./support/side-by-side');

const { expectAnswered, expectBilled, expectDelivered, jsonOf, makeRows } = rowChecks;

/** Store format 1 and parked-wait format 1, in which a wait is three executions. */
const RELEASE = 'cef0403';
const DEPTH = 3;

const rows = makeRows(4);

async function start() {
	const n8n = await startN8n({ revision: RELEASE });
	return { n8n, revive: () => n8n.upgrade().then(() => n8n.restart()) };
}

sideBySide(start, {
	...forEach(
		Object.keys(WAYS).flatMap((way) => ['before', 'after'].map((when) => [way, when])),
		([way, when]) => `a parked ${way} finishes when its batch ends ${when} the upgrade`,
		async ({ vendor, nodesFor, webhookFlow, nextCheck, crash }, [way, when]) => {
			const flow = await webhookFlow(WAYS[way](await nodesFor()));
			const id = await flow.park(rows, DEPTH);
			await crash({ whileDown: () => when === 'before' && vendor.release() });
			if (when === 'after') {
				await nextCheck();
				await flow.parked(DEPTH);
				vendor.release();
			}

			expectDelivered(await flow.ended(id), rows);
			expectBilled(vendor, rows);
		},
	),

	async 'a Run that is parked in a sub-workflow gives its caller the rows'(scene) {
		const { vendor } = scene;
		const sub = await scene.flow([subTrigger(), (await scene.nodesFor()).run(PARK)]);
		const caller = await scene.webhookFlow([callSub(await sub.publish())]);
		const id = await caller.park(rows, 1);
		await scene.crash({ whileDown: () => vendor.release() });

		expectDelivered(await caller.ended(id), rows);
	},

	async 'a parked Run that fails under Continue still gives one item for each row'(scene) {
		const run = { ...(await scene.nodesFor()).run(PARK), onError: 'continueRegularOutput' };
		const flow = await scene.webhookFlow([run]);
		const id = await flow.park(rows, DEPTH);
		await scene.crash({ whileDown: () => (scene.vendor.apiKey = 'another-key') });

		const llmBatch = { status: 'error', error: expect.stringMatching(/key/i) };
		expect(jsonOf(await flow.ended(id), 'After')).toMatchObject(
			rows.map((row) => ({ ...row, paired: row.text, llmBatch })),
		);
	},

	async 'a Run that was stopped while parked sends nothing more'(scene) {
		const { vendor } = scene;
		vendor.answer = () => ({ error: { status: 500 } });
		const flow = await scene.webhookFlow([(await scene.nodesFor()).run(PARK)]);
		await scene.n8n.stopExecution(await flow.park(rows, DEPTH));
		await scene.crash({ whileDown: () => vendor.release() });
		await flow.idle();

		expect(vendor.batches).toHaveLength(1);
	},

	async 'an ended job still gives its rows, and a saved workflow reuses its answers'(scene) {
		const llm = await scene.nodesFor();
		const flow = await scene.editorFlow(rows, [llm.run()]);
		const jobId = (await flow.run()).customData.llmBatchJob;
		await scene.crash();

		const collect = await scene.flow([...editorRows([{ jobId }]), llm.getResults()]);
		expectAnswered(jsonOf(await collect.run(), 'Get Results'), rows);
		expectDelivered(await flow.run(), rows);
		expectBilled(scene.vendor, rows);
	},
});
