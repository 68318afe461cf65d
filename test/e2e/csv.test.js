// Set E2E_CSV to the path of your own file, with a column `text`, to run it instead.
const { readFileSync } = require('node:fs');
const { parse } = require('csv-parse/sync');
const { startN8n } = require('../../scripts/n8n');
const { lookBack, manualTrigger, readFiles, stock } = require('./support/nodes');
const { expectBilled, expectDelivered } = require('./support/rows');
const { PARK } = require('./support/scene');
const { forEach, sideBySide } = require('./support/side-by-side');

const EXTRACT = 'Extract From File';

function generateCsv(count) {
	const texts = [
		(n) => `Where is order ${n}?`,
		(n) => `They said "soon", ${n} days ago`,
		(n) => `First line\nsecond line, ${n}`,
		(n) => `Café ☕ charged me €${n}`,
		(n) => `The same question, number ${n % 7}`,
	];
	const line = (_, n) => `${n},"${texts[n % texts.length](n).replaceAll('"', '""')}"\n`;
	return `id,text\n${Array.from({ length: count }, line).join('')}`;
}

const csv = process.env.E2E_CSV ? readFileSync(process.env.E2E_CSV, 'utf8') : generateCsv(10_003);
const rows = parse(csv, { columns: true, bom: true });

async function csvFlow({ flow, writeFiles }, steps) {
	return await flow([
		manualTrigger(),
		readFiles(await writeFiles({ 'rows.csv': csv })),
		stock(EXTRACT, 'extractFromFile', 1, { operation: 'csv' }),
		...steps,
		lookBack(EXTRACT),
	]);
}

const WAYS = {
	Run: (llm) => [llm.run()],
	'Submit, Wait and Get Results': (llm) => [llm.submit(), llm.wait(), llm.getResults()],
};

describe(`a CSV of ${rows.length} rows gets each row's own answer, billed once`, () => {
	sideBySide(async () => ({ n8n: await startN8n() }), {
		async 'through a parked Run, with n8n killed and restarted'(scene) {
			const { vendor } = scene;
			vendor.hold = true;
			const flow = await csvFlow(scene, [(await scene.nodesFor()).run(PARK)]);
			const id = await flow.start();
			await flow.parked();
			await scene.crash({ whileDown: () => vendor.release() });

			expectDelivered(await flow.ended(id), rows);
			expectBilled(vendor, rows);
		},

		...forEach(
			['openai', 'anthropic'].flatMap((provider) =>
				Object.keys(WAYS).map((way) => [provider, way]),
			),
			([provider, way]) => `through ${way} on ${provider}`,
			async (scene, [provider, way]) => {
				// These run while the parked one sleeps.
				await scene.crash();
				const flow = await csvFlow(scene, WAYS[way](await scene.nodesFor(provider)));

				expectDelivered(await flow.run(), rows);
				expectBilled(scene.vendor, rows);
			},
		),
	});
});
