// A database of its own lets one scenario lose or lock its store while the others go on.
const { Client } = require('pg');
const { available } = require('../../support/services');
const { editorRows, webhookRows } = require('../support/nodes');
const {
	expectAnswered,
	expectBilled,
	expectDelivered,
	jsonOf,
	makeRows,
} = require('../support/rows');
const { PARK, until } = require('../support/scene');
const { firings, followChannel } = require('../support/trigger');

const rows = makeRows(3);

async function connect({ cleanUps }, database) {
	const client = new Client(database);
	await client.connect();
	cleanUps.push(() => client.end());
	return client;
}

async function openStore(scene) {
	const database = await scene.postgres.createDatabase();
	const llm = await scene.nodesFor('openai', { database });
	return { client: await connect(scene, database), llm, name: database.database };
}

/** Collect ends by writing a receipt, so a lock on that table holds it there. */
async function killDuringCollect({ vendor, crash }, client, flow) {
	vendor.hold = true;
	const id = await flow.post(rows);
	await flow.parked();
	await client.query('BEGIN; LOCK TABLE llm_batch.receipts IN SHARE MODE');
	vendor.release();
	await until('Collect to reach the lock', async () => {
		const waiting = `SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'llm_batch.receipts'::regclass
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
		return (await client.query(waiting)).rowCount > 0;
	});
	await crash({ whileDown: () => client.query('ROLLBACK') });
	return id;
}

const scenarios = {
	async 'the trigger waits for a store that is down when n8n starts'(scene) {
		const { n8n, vendor } = scene;
		const { llm, name } = await openStore(scene);
		const admin = await connect(scene, scene.postgres);
		const setOpen = (isOpen) => admin.query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS ${isOpen}`);
		vendor.hold = true;
		const { submitter, follower } = await followChannel(scene, llm);
		await submitter.call(rows);
		await scene.crash({ whileDown: () => setOpen(false) });
		const warning = new RegExp(`LLM Batch Trigger: .*"${name}"`);
		await until('a round to find the store down', () => warning.test(n8n.log()));
		await setOpen(true);
		vendor.release();

		expectAnswered(jsonOf((await firings(follower, 1))[0], 'Trigger'), rows);
	},

	async 'a store lost while parked fails with the batch ids, which can be collected'(scene) {
		const { vendor } = scene;
		const { client, llm } = await openStore(scene);
		const flow = await scene.editorFlow(rows, [llm.run(PARK)]);
		vendor.hold = true;
		const id = await flow.start();
		await flow.parked();
		await scene.nextCheck();
		await flow.parked();
		await scene.crash({ whileDown: () => client.query('DROP SCHEMA llm_batch CASCADE') });
		vendor.release();

		const [{ id: jobId }] = vendor.batches;
		expect((await flow.ended(id)).error.message).toContain(`The vendor's batches: ${jobId}`);
		const collect = await scene.flow([...editorRows([{ jobId }]), llm.getResults()]);
		expect(jsonOf(await collect.run(), 'Get Results')).toMatchObject(
			rows.map(() => ({ llmBatch: { status: 'success' } })),
		);
	},

	async 'a kill during Collect fails the workflow, and running it again buys nothing'(scene) {
		const { client, llm } = await openStore(scene);
		const flow = await scene.webhookFlow([llm.run(PARK)]);
		const killed = await flow.ended(await killDuringCollect(scene, client, flow));

		expect(killed.status).toMatch(/error|crashed/);
		expect(killed.outputs.After).toBeUndefined();
		expectDelivered(await flow.call(rows), rows);
		expectBilled(scene.vendor, rows);
	},

	async 'a kill during Collect leaves no workflow parked that saves no failures'(scene) {
		const { client, llm } = await openStore(scene);
		const steps = [...webhookRows(), llm.run(PARK)];
		const flow = await scene.flow(steps, { saveDataErrorExecution: 'none' });
		await killDuringCollect(scene, client, await flow.publish());
		await flow.idle();

		expect((await flow.call(rows)).status).toBe('success');
		expectBilled(scene.vendor, rows);
	},
};

module.exports = Object.fromEntries(
	Object.entries(scenarios).map(([title, scenario]) => [title, available.postgres && scenario]),
);
