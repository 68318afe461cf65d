const { expectBilled, expectDelivered, makeRows } = require('../support/rows');
const { forEach } = require('../support/side-by-side');

const rows = makeRows(5);

module.exports = forEach(
	['openai', 'anthropic'],
	(provider) => `killed inside create on ${provider} and run again, each row is billed once`,
	async ({ vendor, nodesFor, webhookFlow, crash }, provider) => {
		const run = (await nodesFor(provider)).run({ pollSeconds: 2, waitMode: 'hold' });
		const flow = await webhookFlow([run]);
		let killed;
		await crash({
			async before() {
				const { hit } = vendor.fault({ on: 'create', accepted: true, hang: true });
				killed = await flow.post(rows);
				await hit;
			},
		});

		expect((await flow.ended(killed)).status).toBe('crashed');
		expectDelivered(await flow.call(rows), rows);
		expectBilled(vendor, rows);
		expect(vendor.batches).toHaveLength(1);
	},
);
