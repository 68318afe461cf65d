const { readdirSync, readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { inspect } = require('node:util');
const { gzipSync } = require('node:zlib');
const { LoggerProxy } = require('n8n-workflow');
const { n8nFetch } = require('../../nodes/LlmBatch/runtime/fetch');
const { answered, API_KEY, billed, code, current, execute, operate, rowsOf } = require('./harness');
const { run, submit, userFolder } = require('./harness');

const rows = rowsOf('one', 'two');
const allAnswered = rows.map((row, index) => answered(row, index));

const servers = [];
async function serve(handler) {
	const server = createServer(handler);
	servers.push(server);
	await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
	return `http://127.0.0.1:${server.address().port}`;
}
afterEach(() => {
	for (const server of servers.splice(0)) server.close().closeAllConnections();
});

describe('the key', () => {
	test('goes to an allowed domain', async () => {
		const credential = {
			allowedHttpRequestDomains: 'domains',
			allowedDomains: 'a.example, 127.0.0.1',
		};
		expect((await run({}, rows, { credential })).items).toEqual(allAnswered);
	});

	test.each([
		['download', [undefined]],
		['create', []],
	])('does not follow a redirected %s to another server', async (on, expected) => {
		const seen = [];
		const redirect = await serve((request, response) => {
			seen.push(request.headers.authorization ?? request.headers['x-team']);
			response.writeHead(403).end();
		});
		current.vendor.fault({ on, redirect });
		const credential = { header: true, headerName: 'x-team', headerValue: 'secret-team' };
		await run({}, rows, { credential });
		expect(seen).toEqual(expected);
	});

	test('is in no item, error, hint, log line or store file, though the vendor echoes it', async () => {
		const lines = [];
		const log = (...line) => lines.push(line);
		LoggerProxy.init({ debug: log, info: log, warn: log, error: log });
		const { Logger } = require('@n8n/backend-common');
		jest.spyOn(Logger.prototype, 'log').mockImplementation(log);
		const { vendor } = current;
		const echo = { status: 400, message: `Echo of ${API_KEY}` };
		vendor.answer = ({ prompt }) => (prompt === 'two' ? { error: echo } : undefined);
		vendor.fault({ on: 'deleteFile', ...echo });
		const results = [await run({}, rows)];
		vendor.fault({ on: 'upload', ...echo });
		results.push(await run({}, rowsOf('three')));

		const shown = inspect([results, lines], { depth: null, maxStringLength: null });
		for (const part of [results[0].json, results[1].error.message, lines]) {
			expect(JSON.stringify(part)).toContain('Echo of');
		}
		expect(shown).not.toContain(API_KEY);
		const folder = join(userFolder, '.n8n', 'llm-batch');
		for (const name of readdirSync(folder)) {
			expect(readFileSync(join(folder, name)).includes(API_KEY)).toBe(false);
		}
	});
});

describe("fetch through n8n's helper", () => {
	let fetch;
	beforeAll(() =>
		execute([
			code('Helper', (items, node) => {
				fetch = n8nFetch((request) => node.helpers.httpRequest(request), {});
				return [items];
			}),
		]),
	);
	const headers = { authorization: API_KEY };

	/** A server that starts a reply and then falls silent. */
	async function stalling(status = 200) {
		const closed = Promise.withResolvers();
		const url = await serve((request, response) => {
			request.socket.on('close', () => closed.resolve('closed'));
			if (status) response.writeHead(status).write('start');
		});
		return {
			url,
			closed: () => Promise.race([closed.promise, sleep(1000, 'open', { ref: false })]),
		};
	}

	test('reads compressed results at the first download', async () => {
		const origin = await serve(async (request, response) => {
			const body = Buffer.concat(await Array.fromAsync(request));
			const { method, headers } = request;
			const url = new URL(request.url, current.vendor.baseUrl('openai'));
			const reply = await current.vendor.fetch(url, {
				method,
				headers,
				body: body.length ? body : undefined,
			});
			const packed = gzipSync(Buffer.from(await reply.arrayBuffer()));
			response
				.writeHead(reply.status, { 'content-encoding': 'gzip', 'content-length': packed.length })
				.end(packed);
		});
		const options = { timeoutHours: 0.0003 };
		const { items, error } = await run({ options }, rows, {
			credential: { url: `${origin}/openai/v1` },
		});
		expect(error?.message).toBeUndefined();
		expect(items).toEqual(allAnswered);
		expect(current.vendor.calls.filter(({ kind }) => kind === 'download')).toHaveLength(1);
	});

	test('does not state the packed length of a body that it has unpacked', async () => {
		const packed = gzipSync('{}');
		const url = await serve((request, response) => {
			response
				.writeHead(200, { 'content-encoding': 'gzip', 'content-length': packed.length })
				.end(packed);
		});
		const reply = await fetch(url);
		expect([await reply.text(), reply.headers.get('content-length')]).toEqual(['{}', null]);
	});

	test('notices a download that breaks off, and buys nothing again', async () => {
		current.vendor.fault({ on: 'download', truncate: 0.5 });
		const { json } = await operate('wait', [await submit(rows)]);
		expect(json[0].terminalReason).toBe('succeeded');
		expect(billed()).toEqual({ one: 1, two: 1 });
	});

	test('fails a body that ends before its stated length', async () => {
		const url = await serve((request, response) => {
			response
				.writeHead(200, { 'content-length': 100 })
				.write('line\n', () => request.socket.end());
		});
		await expect((await fetch(url)).text()).rejects.toMatchObject({ code: 'ECONNRESET' });
	});

	test('closes the socket of a body that is cancelled unread', async () => {
		const { url, closed } = await stalling();
		await (await fetch(url)).body.cancel();
		expect(await closed()).toBe('closed');
	});

	test('closes the socket of a body that is cancelled during a read', async () => {
		const { url, closed } = await stalling();
		const reader = (await fetch(url)).body.getReader();
		await reader.read();
		void reader.read();
		await sleep(5);
		void reader.cancel();
		expect(await closed()).toBe('closed');
	});

	test('closes the socket of a reply whose status cannot be', async () => {
		const { url, closed } = await stalling(999);
		await expect(fetch(url)).rejects.toThrow('status');
		expect(await closed()).toBe('closed');
	});

	test.each([0, 200])('ends on abort with no key in the error, after status %d', async (status) => {
		const { url, closed } = await stalling(status);
		const signal = AbortSignal.timeout(60);
		const error = await fetch(url, { headers, signal })
			.then((reply) => reply.text())
			.catch((thrown) => thrown);
		expect(error.code).toBe('ERR_CANCELED');
		expect(inspect(error, { depth: null })).not.toContain(API_KEY);
		expect(await closed()).toBe('closed');
	});

	test('fails when the body to send does', async () => {
		const { url, closed } = await stalling(0);
		async function* body() {
			yield Buffer.from('start');
			await sleep(30);
			throw new Error('The disk failed');
		}
		await expect(fetch(url, { method: 'POST', body: body() })).rejects.toThrow('The disk failed');
		expect(await closed()).toBe('closed');
	});
});
