// The library without n8n: an empty store and one that holds a million requests, images, and loading.
const { execFileSync, fork } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { installPackage } = require('../scripts/n8n/install-package');
const { answerFor } = require('../test/fake-vendor');
const { median, printHeader, printRow, seconds } = require('./harness');
const { makeRows, SIZES } = require('./rows');

const MODEL = 'gpt-5-mini';

/** The vendor gets a process of its own, so that its memory is not counted as ours. */
async function forkVendor() {
	const child = fork(join(__dirname, 'vendor-process.js'), {
		execArgv: ['--max-old-space-size=12000'],
	});
	const [address] = await once(child, 'message');
	async function takeBusyMs() {
		child.send('busy');
		return (await once(child, 'message'))[0];
	}
	return { address, takeBusyMs, stop: () => child.kill() };
}

async function withContext(library, work) {
	const vendor = await forkVendor();
	const folder = mkdtempSync(join(tmpdir(), 'llm-batch-bench-'));
	const store = await library.openEmbeddedStore(folder);
	try {
		await work(await library.connect({ provider: 'openai', store, ...vendor.address }), vendor);
	} finally {
		await store.close();
		vendor.stop();
		rmSync(folder, { recursive: true });
	}
}

async function timeSizes(library, context, vendor, sizes, seed) {
	const cells = [];
	for (const [step, size] of sizes.entries()) {
		const prompts = makeRows({ ...SIZES[size], seed: seed + step }).map(({ text }) => text);
		await vendor.takeBusyMs();
		const startedAt = performance.now();
		const { rows } = await library.runBatch(context, prompts, { model: MODEL });
		cells.push(seconds(performance.now() - startedAt - (await vendor.takeBusyMs())));
		if (!prompts.every((prompt, index) => rows[index].output === answerFor(prompt))) {
			throw new Error('A row lacks its answer');
		}
	}
	return cells;
}

async function timeImages(library, context, vendor) {
	function* rows() {
		for (let index = 0; index < 2000; index++) {
			const png = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(500_000)]);
			const image = { kind: 'image', mimeType: 'image/png', base64: png.toString('base64') };
			yield { request: { prompt: 'Describe this', attachments: [image] } };
		}
	}
	const before = process.memoryUsage.rss();
	const startedAt = performance.now();
	const origin = { workflowId: 'bench', nodeId: 'images' };
	const jobId = await library.createJob(context, {
		rows: rows(),
		options: { model: MODEL },
		origin,
	});
	const [job] = (await library.waitForJobs(context, [jobId], { maySpend: true, pollSeconds: 1 }))
		.jobs;
	const time = seconds(performance.now() - startedAt - (await vendor.takeBusyMs()));
	const growth = Math.round((process.resourceUsage().maxRSS * 1024 - before) / 1e6);
	console.log(`\n${job.counts.success} images of 500 KB: ${time}, peak memory up by ${growth} MB`);
}

/** What n8n does at its start, where `n8n-workflow` is already loaded. */
function timeLoading(folder) {
	const script = `
		require('n8n-workflow');
		const { n8n } = require('./package.json');
		const startedAt = performance.now();
		for (const file of [...n8n.nodes, ...n8n.credentials]) new (Object.values(require('./' + file))[0])();
		console.log(performance.now() - startedAt);`;
	const env = { NODE_PATH: join(__dirname, '../node_modules') };
	const load = () => Number(execFileSync(process.execPath, ['-e', script], { cwd: folder, env }));
	console.log(
		`\nLoading the nodes and the credential: ${Math.round(median(Array.from({ length: 5 }, load)))} ms`,
	);
}

async function library({ sizes }) {
	const folder = await installPackage();
	const packed = require(folder);
	timeLoading(folder);
	// First, while the process's peak memory is still low.
	await withContext(packed, (context, vendor) => timeImages(packed, context, vendor));

	printHeader('`runBatch`', ...sizes.map((size) => SIZES[size].title));
	await withContext(packed, async (context, vendor) => {
		await timeSizes(packed, context, vendor, ['small'], 0);
		printRow('A new store', ...(await timeSizes(packed, context, vendor, sizes, 10)));
		for (let seed = 100; seed < 110; seed++) {
			const prompts = makeRows({ count: 100_000, characters: 40, seed }).map(({ text }) => text);
			await packed.runBatch(context, prompts, { model: MODEL });
		}
		printRow('A million requests stored', ...(await timeSizes(packed, context, vendor, sizes, 20)));
	});
}

module.exports = { library };
