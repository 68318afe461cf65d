// Every operation, store and adapter in one warm n8n for each size, on mixed-script rows.
const services = require('../test/support/services');
const { startTlsProxy } = require('../test/support/tls-proxy');
const harness = require('./harness');
const { SIZES } = require('./rows');

const { assertAnswered, llmBatch, printHeader, printRow, seconds } = harness;

const PROVIDERS = {
	openai: ['openAiApi', 'gpt-5-mini', 'url'],
	anthropic: ['anthropicApi', 'claude-haiku-4-5', 'url'],
	gemini: ['googlePalmApi', 'gemini-2.5-flash', 'host'],
	mistral: ['mistralCloudApi', 'mistral-small-latest'],
	azure: ['azureOpenAiApi', 'gpt-5-mini', 'endpoint'],
	groq: ['groqApi', 'llama-3.1-8b-instant'],
};

const STRUCTURED = {
	outputType: 'fields',
	fields: {
		values: [
			{ name: 'answer', type: 'string' },
			{ name: 'urgent', type: 'boolean' },
			{ name: 'due', type: 'date', required: false },
		],
	},
};

async function measureSize(rows, postgres, only, record) {
	const vendor = await harness.startVendor();
	const proxy = await startTlsProxy(vendor.handler);
	const n8n = await harness.startBenchN8n(proxy.env);
	const database =
		postgres && (await n8n.createCredential('postgres', await postgres.createDatabase()));

	async function nodeFor(provider) {
		const [type, value, urlField] = PROVIDERS[provider];
		const address = urlField && { [urlField]: vendor.baseUrl(provider) };
		const credentials = await n8n.createCredential(type, {
			apiKey: vendor.apiKey,
			resourceName: 'bench',
			...address,
		});
		const model = { __rl: true, mode: 'id', value };
		return (parameters) =>
			llmBatch({ ...credentials, ...database }, { provider, model, ...parameters });
	}
	const publish = (node) => harness.publish(n8n, vendor, [node]);
	const isWanted = (title) => only?.some((word) => title.includes(word)) ?? true;
	const timeRun = async (title, node, before) => {
		if (!isWanted(title)) return;
		const run = await publish(node);
		await before?.(run);
		record(title, assertAnswered(await run(rows), rows.count));
	};

	try {
		const openai = await nodeFor('openai');
		for (const provider of Object.keys(PROVIDERS)) {
			const node = (await nodeFor(provider))();
			await timeRun(`Run, ${provider}`, node, (run) => run({ count: 1, seed: 2 }));
		}
		await timeRun('Run, structured output', openai(STRUCTURED));
		await timeRun('Run, with Max Cost', openai({ options: { maxCostUsd: 1000 } }));
		await timeRun('Run, every row reused', openai({ options: { reuse: 'always' } }), (run) =>
			run(rows),
		);
		if (database) {
			const onPostgres = (options) => openai({ store: 'postgres', options });
			await timeRun('Run, Postgres store', onPostgres(), (run) => run({ count: 1, seed: 2 }));
			await timeRun(
				'Run, Postgres store, every row reused',
				onPostgres({ reuse: 'always' }),
				(run) => run(rows),
			);
		}
		if (isWanted('operations')) await measureOperations({ vendor, publish, openai, rows, record });
	} finally {
		await n8n.stop();
		await proxy.close();
		await vendor.close();
	}
}

async function measureOperations({ vendor, publish, openai, rows, record }) {
	const time = async (title, parameters, input) => {
		const figures = await (await publish(openai(parameters)))(input);
		record(title, figures);
		return figures;
	};
	const channel = { options: { channel: 'bench' } };
	await time('Estimate', { operation: 'estimate' }, rows);
	vendor.hold = true;
	const { jobId } = (await time('Submit', { operation: 'submit', ...channel }, rows)).first;
	const job = { jobId: { __rl: true, mode: 'id', value: jobId } };
	await time('Wait, one check while it runs', { operation: 'wait', waitUntil: 'now', ...job });
	await time('List', { operation: 'list', ...channel });
	vendor.finishAll();
	await time('Wait, landing the results', { operation: 'wait', ...job });
	const results = { operation: 'getResults', ...job };
	assertAnswered(await time('Get Results', results), rows.count);
	const lastPage = { offset: Math.max(0, rows.count - 1000), limit: 1000 };
	await time('Get Results, last page of 1,000', { ...results, options: lastPage });
	await time('Get Results, JSONL file', { ...results, options: { format: 'file' } });
	const running = (await (await publish(openai({ operation: 'submit' })))(rows)).first;
	await time('Cancel', { operation: 'cancel', jobId: { ...job.jobId, value: running.jobId } });
}

async function wide({ sizes, only }) {
	const postgres = services.available.postgres ? await services.startPostgres() : undefined;
	const table = new Map();
	try {
		for (const size of sizes) {
			await measureSize(SIZES[size], postgres, only, (title, { ms, stallMs }) => {
				const cell = `${seconds(ms)} (${Math.round(stallMs)} ms)`;
				console.error(`${SIZES[size].title}, ${title}: ${cell}`);
				table.set(title, [...(table.get(title) ?? []), cell]);
			});
		}
	} finally {
		await postgres?.stop();
	}
	printHeader('Time (longest stall)', ...sizes.map((size) => SIZES[size].title));
	for (const [title, cells] of table) printRow(title, ...cells);
}

module.exports = { wide };
