// Throwaway Postgres and Redis servers on loopback, from the programs installed on this machine.
// Without a program its tests are skipped, which fails the run in CI.
const { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { delimiter, join } = require('node:path');
const { Client } = require('pg');
const { run } = require('../../scripts/lib/run');
const { freePort, HOST, startServerProcess } = require('../../scripts/lib/server-process');

/** Debian keeps Postgres's server programs here, off the PATH. */
const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const NOBODY = 65534;

function folderOf(program) {
	const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
	return [
		...versions.sort((a, b) => b - a).map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
		...process.env.PATH.split(delimiter),
	].find((folder) => existsSync(join(folder, program)));
}

const postgresFolder = folderOf('initdb');
const redisFolder = folderOf('redis-server');
const available = { postgres: Boolean(postgresFolder), redis: Boolean(redisFolder) };

/**
 * Resolves to `{ host, port, user, password, database, createDatabase, stop }`. The first five
 * suit both `pg` and n8n's Postgres credential; `createDatabase()` gives them for a new database.
 */
async function startPostgres() {
	const cwd = mkdtempSync(join(tmpdir(), 'llm-batch-postgres-'));
	const removeData = () => rmSync(cwd, { recursive: true, force: true });
	// Postgres refuses to run as root.
	const owner = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
	if (owner) chownSync(cwd, owner.uid, owner.gid);

	const port = await freePort();
	const connection = { host: HOST, port, user: 'test', password: 'test', database: 'postgres' };
	const settings = [
		`listen_addresses=${HOST}`,
		`port=${port}`,
		'unix_socket_directories=',
		'fsync=off',
	].flatMap((setting) => ['-c', setting]);

	let server;
	try {
		const layout = [
			'-U',
			connection.user,
			'--auth=trust',
			'-E',
			'UTF8',
			'--no-locale',
			'--no-sync',
		];
		await run(join(postgresFolder, 'initdb'), ['-D', cwd, ...layout], { cwd, ...owner });
		const program = join(postgresFolder, 'postgres');
		server = await startServerProcess('Postgres', program, ['-D', cwd, ...settings], {
			cwd,
			...owner,
			isReady: (log) => log.includes('ready to accept connections'),
		});
	} catch (error) {
		removeData();
		throw error;
	}

	let databaseCount = 0;
	return {
		...connection,
		async createDatabase() {
			const database = `test_${++databaseCount}`;
			const client = new Client(connection);
			await client.connect();
			await client.query(`CREATE DATABASE ${database}`).finally(() => client.end());
			return { ...connection, database };
		},
		async stop() {
			// Postgres's immediate shutdown, which unlike SIGKILL also ends its child processes.
			await server.kill('SIGQUIT');
			removeData();
		},
	};
}

/** Resolves to `{ host, port, stop }`. Nothing is written to disk. */
async function startRedis() {
	const port = await freePort();
	const args = ['--bind', HOST, '--port', String(port), '--save', ''];
	const server = await startServerProcess('Redis', join(redisFolder, 'redis-server'), args, {
		cwd: tmpdir(),
		isReady: (log) => log.includes('Ready to accept connections'),
	});
	return { host: HOST, port, stop: () => server.kill() };
}

module.exports = { available, startPostgres, startRedis };
