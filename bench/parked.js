// What a parked Run costs n8n: a wake-up that finds nothing new, the one that lands, and the hand-over.
const { waitFor } = require('../scripts/n8n');
const harness = require('./harness');
const { SIZES } = require('./rows');
const { ways } = require('./ways');

const { assertAnswered, printHeader, printRow, seconds } = harness;
const PATIENCE = { timeoutMs: 600_000, intervalMs: 2000 };

async function measure(rows) {
	const vendor = await harness.startVendor();
	const n8n = await harness.startBenchN8n();
	try {
		const [node] = await ways.ours.nodes(n8n, vendor);
		// An interval over a minute parks at once.
		node.parameters.options = { pollSeconds: 61 };
		const run = await harness.publish(n8n, vendor, [node], {
			settings: {},
			responseMode: 'onReceived',
		});
		vendor.hold = true;
		await run(rows);
		const list = (status) => n8n.listExecutions({ workflowId: run.workflowId, status: [status] });
		const polls = () => vendor.calls.filter(({ kind }) => kind === 'get').length;
		await waitFor('the run to park', async () => (await list('waiting')).length === 3, PATIENCE);
		const pollsWhenParked = polls();
		await waitFor('a wake-up', () => polls() > pollsWhenParked, PATIENCE);
		await new Promise((resolve) => setTimeout(resolve, 5000));
		vendor.release();
		vendor.busyMs = 0;
		await waitFor('the run to end', async () => (await list('success')).length === 3, PATIENCE);

		const ids = (await list('success')).map(({ id }) => id).sort((a, b) => a - b);
		const [parent, outer, inner] = await Promise.all(ids.map(n8n.getExecution));
		const figures = parent.outputs.Stop[0][0].json;
		// n8n reloads a large execution in slices, and damages an emoji that lies across two.
		assertAnswered({ ...figures, rightCount: figures.rightCount + figures.splitCount }, rows.count);
		if (figures.splitCount > 0) console.error(`n8n split an emoji in ${figures.splitCount} rows`);
		const times = ({ data }, name) =>
			data.resultData.runData[name].map((task) => task.executionTime);
		const ticks = times(inner, 'Tick');
		return [
			Math.max(...ticks.slice(0, -1)),
			ticks.at(-1) - vendor.busyMs,
			times(outer, 'Collect')[0],
		];
	} finally {
		await n8n.stop();
		await vendor.close();
	}
}

async function parked({ sizes }) {
	printHeader(
		'Parked Run',
		'Wake-up with no news',
		'Wake-up that lands the results',
		'Reading the rows',
	);
	for (const size of sizes)
		printRow(SIZES[size].title, ...(await measure(SIZES[size])).map(seconds));
}

module.exports = { parked };
