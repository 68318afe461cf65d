const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { createServer } = require('node:net');
const { waitFor } = require('./wait-for');

const HOST = '127.0.0.1';
const handedOut = new Set();

/** A port that is free now, and that this process has not promised to another server. */
async function freePort() {
	const server = createServer().listen(0, HOST);
	await once(server, 'listening');
	const { port } = server.address();
	await once(server.close(), 'close');
	if (handedOut.has(port)) return await freePort();
	handedOut.add(port);
	return port;
}

/**
 * Starts a server and resolves to `{ pid, log, kill }` once `isReady(log)` resolves to true.
 * The server stays in this process group, so Ctrl+C ends it too.
 */
async function startServerProcess(name, program, args, { isReady, ...options }) {
	const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
	await once(child, 'spawn');
	const exited = once(child, 'exit');
	let log = '';
	for (const stream of [child.stdout, child.stderr]) {
		stream.setEncoding('utf8').on('data', (text) => (log += text));
	}

	async function kill(signal = 'SIGKILL') {
		child.kill(signal);
		await exited;
		// A grandchild may still hold the pipes, which would keep this process alive.
		child.stdout.destroy();
		child.stderr.destroy();
	}

	try {
		await waitFor(`${name} to start`, () => {
			if (child.exitCode !== null || child.signalCode) throw new Error(`${name} ended at start-up`);
			return isReady(log);
		});
	} catch (cause) {
		await kill();
		throw new Error(`${cause.message}. Its log ends:\n${log.slice(-4000)}`, { cause });
	}
	return { pid: child.pid, log: () => log, kill };
}

module.exports = { freePort, HOST, startServerProcess };
