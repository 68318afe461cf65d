// A real n8n with this project installed as a community package, for tests and the demo.
const { randomUUID } = require('node:crypto');
const { waitFor } = require('../lib/wait-for');
const { chain } = require('./chain');
const { startN8nProcess } = require('./n8n-process');
const { setUpClient } = require('./rest-client');

/**
 * Resolves to the process's controls (n8n-process.js) and the client's calls (rest-client.js)
 * in one object. Call `stop()` when done.
 *
 * @param options.env more environment variables for n8n
 * @param options.withPackage false starts a stock n8n
 * @param options.revision a commit of this project to install in place of the work tree
 * @param options.version another release of n8n than the newest
 */
async function startN8n(options) {
	const main = await startN8nProcess('start', options);
	try {
		return { ...main, ...(await setUpClient(main.url)) };
	} catch (error) {
		await main.stop();
		throw error;
	}
}

/**
 * The same in queue mode, with `workers`, each a process with its own user folder, and `addWorker`.
 * `postgres` and `redis` are running services, as test/support/services.js starts them.
 */
async function startN8nQueue({ postgres, redis, workerCount = 1, env, ...options }) {
	const queueOptions = {
		...options,
		env: {
			EXECUTIONS_MODE: 'queue',
			N8N_ENCRYPTION_KEY: randomUUID(),
			OFFLOAD_MANUAL_EXECUTIONS_TO_WORKERS: 'true',
			DB_TYPE: 'postgresdb',
			DB_POSTGRESDB_HOST: postgres.host,
			DB_POSTGRESDB_PORT: postgres.port,
			DB_POSTGRESDB_USER: postgres.user,
			DB_POSTGRESDB_PASSWORD: postgres.password,
			DB_POSTGRESDB_DATABASE: (await postgres.createDatabase()).database,
			QUEUE_BULL_REDIS_HOST: redis.host,
			QUEUE_BULL_REDIS_PORT: redis.port,
			...env,
		},
	};
	// The main process goes first because it creates the tables.
	const main = await startN8n(queueOptions);
	const workers = [];
	const stop = () => Promise.all([main, ...workers].map((instance) => instance.stop()));
	const addWorker = async () => workers.push(await startN8nProcess('worker', queueOptions));
	try {
		while (workers.length < workerCount) await addWorker();
	} catch (error) {
		await stop();
		throw error;
	}
	return { ...main, workers, addWorker, stop };
}

module.exports = { chain, startN8n, startN8nQueue, waitFor };
