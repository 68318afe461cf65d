const { OpenAI } = require('openai');

const { IDLE_TIMEOUT } = require('../../../src/batch/adapters/http/transport');
const { LlmBatchVendorError, MINUTE } = require('../../../src/batch/contract');
const { createAdapter } = require('../../../src/batch/registry');
const { TEXT, collect, instantClock, localServers, rejection, submit } = require('./helpers');

const serve = localServers();
const connect = (name, options) =>
	createAdapter(name, {
		apiKey: 'the-secret-key',
		baseUrl: 'https://llm.test',
		clock: instantClock(),
		...options,
	});
const ask = (adapter) => adapter.callOnce({ prompt: 'Hi', model: 'm' }, TEXT);
const redirect = (status, location) => (_, response) =>
	response.writeHead(status, { location }).end();

afterEach(() => {
	jest.useRealTimers();
	jest.restoreAllMocks();
});

describe.each(['openai', 'anthropic', 'gemini', 'mistral'])('%s', (name) => {
	test('sends the key and extra headers to the base origin and not past a redirect', async () => {
		const other = await serve((_, response) => response.end('{"data":[]}'));
		const base = await serve(redirect(302, other.url));
		const adapter = await connect(name, {
			baseUrl: base.url,
			headers: { 'X-Team': 'team-secret' },
		});
		expect(await adapter.listModels()).toEqual([]);
		expect(base.requests[0].rawHeaders.join()).toMatch(/the-secret-key.*team-secret/);
		expect(other.requests[0].rawHeaders.join()).not.toMatch(/secret|authorization/i);
	});

	test('never sends a prompt on to another origin', async () => {
		const other = await serve((_, response) => response.end('{}'));
		const base = await serve(redirect(307, other.url));
		const adapter = await connect(name, { baseUrl: base.url });
		await expect(ask(adapter)).rejects.toMatchObject({ fault: 'blocked' });
		// Node's fetch hides the status of a redirected stream, so such a create may have been taken.
		const fault = name === 'anthropic' ? 'interrupted' : 'blocked';
		await expect(submit(adapter, ['Hi'], { model: 'm' })).rejects.toMatchObject({ fault });
		expect(other.requests).toEqual([]);
	});

	test.each(['http://llm.test/', 'https://llm.test/loop'])(
		'gives up on a redirect to %s',
		async (location) => {
			const fetch = jest.fn(async () => new Response(null, { status: 301, headers: { location } }));
			await expect((await connect(name, { fetch })).listModels()).rejects.toMatchObject({
				fault: 'blocked',
			});
			expect(fetch.mock.calls.filter(([url]) => url.startsWith('http:'))).toEqual([]);
		},
	);

	test('takes nothing from the environment, even with no key of its own', async () => {
		const env = { ...process.env };
		for (const vendor of ['OPENAI', 'ANTHROPIC']) {
			for (const key of [
				'API_KEY',
				'ADMIN_KEY',
				'AUTH_TOKEN',
				'ORG_ID',
				'PROJECT_ID',
				'WORKSPACE_ID',
				'PROFILE',
			]) {
				env[`${vendor}_${key}`] = 'from-env';
			}
			env[`${vendor}_BASE_URL`] = 'https://from-env.test';
			env[`${vendor}_CUSTOM_HEADERS`] = 'x-extra: from-env';
			env[`${vendor}_LOG`] = 'debug';
		}
		jest.replaceProperty(process, 'env', env);
		const debug = jest.spyOn(console, 'debug');
		const fetch = jest.fn(async () => Response.json({ data: [] }));
		await (await createAdapter(name, { apiKey: '', fetch })).listModels();
		expect(JSON.stringify(fetch.mock.calls[0])).not.toMatch(/from-env|authorization|api-key/);
		expect(debug).not.toHaveBeenCalled();
	});

	test.each(['bad name: 1', ': 1', 'x-extra: \u{1F600}', 'Accept: text/html\nUser-Agent: other'])(
		'sends the same call when the environment lists the headers %j',
		async (headers) => {
			const fetch = jest.fn(async () => Response.json({ data: [] }));
			await (await connect(name, { fetch })).listModels();
			const variables = { OPENAI_CUSTOM_HEADERS: headers, ANTHROPIC_CUSTOM_HEADERS: headers };
			jest.replaceProperty(process, 'env', { ...process.env, ...variables });
			await (await connect(name, { fetch })).listModels();
			const [plain, withVariables] = fetch.mock.calls.map(([url, init]) => [url, init.headers]);
			expect(withVariables).toEqual(plain);
			expect(process.env).toMatchObject(variables);
		},
	);

	test('hides the key and header values in an error', async () => {
		const message = 'Bad the-secret-key or team%2Fsecret';
		const fetch = async () => Response.json({ error: { message } }, { status: 400 });
		const adapter = await connect(name, { fetch, headers: { 'x-team': 'Bearer team/secret' } });
		await expect(ask(adapter)).rejects.toThrow(/: Bad \[hidden] or \[hidden]$/);
	});

	test("passes on a fetch's own vendor error unchanged", async () => {
		const own = new LlmBatchVendorError('The filter timed out', { fault: 'blocked', remedy: '' });
		await expect(ask(await connect(name, { fetch: () => Promise.reject(own) }))).rejects.toBe(own);
	});

	test.each([
		[{ code: 'ECONNREFUSED' }, 'unreachable'],
		[{ cause: { code: 'ENOTFOUND' } }, 'unreachable'],
		[{ cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' } }, 'unreachable'],
		[{ cause: { code: 'UND_ERR_CONNECT_TIMEOUT', message: 'Connect Timeout' } }, 'unreachable'],
		[{ cause: { errors: [{ code: 'ETIMEDOUT', syscall: 'connect' }] } }, 'unreachable'],
		[{ code: 'ETIMEDOUT', syscall: 'read' }, 'interrupted'],
		[{ code: 'ECONNRESET' }, 'interrupted'],
		[{ status: 400 }, 'interrupted'],
	])('reads the network failure %j as %s', async (fields, fault) => {
		const fetch = () => Promise.reject(Object.assign(new Error('It failed'), fields));
		await expect(ask(await connect(name, { fetch }))).rejects.toMatchObject({ fault });
	});

	test.each([
		[404, '<html>Not here</html>', 'unsupported'],
		[404, '{"detail":"Not Found"}', 'unsupported'],
		[404, '{"error":{"message":"The model m does not exist"}}', 'invalid'],
		[422, '{"detail":[{"loc":["body","x"],"msg":"Extra inputs are not permitted"}]}', 'invalid'],
		[400, '{"error":{"message":"API key not valid."}}', 'auth'],
		[429, '{"error":{"code":"insufficient_quota","message":"Over quota"}}', 'billing'],
		[502, '<html>Bad gateway</html>', 'server'],
	])('reads %i %s on an ordinary call as %s', async (status, body, fault) => {
		const adapter = await connect(name, { fetch: async () => new Response(body, { status }) });
		await expect(ask(adapter)).rejects.toMatchObject({ fault, status });
	});
});

test('Gemini sends no key to an upload address on another origin', async () => {
	const other = await serve((request, response) =>
		request.resume().on('end', () => response.end('{"file":{"name":"files/a"}}')),
	);
	const base = await serve((_, response) =>
		response.writeHead(200, { 'x-goog-upload-url': other.url }).end('{"name":"batches/b"}'),
	);
	const adapter = await connect('gemini', { baseUrl: base.url });
	expect(await submit(adapter, ['Hi'], { model: 'm' })).toEqual({
		batchId: 'batches/b',
		providerInputRef: 'files/a',
	});
	expect(other.requests[0].rawHeaders.join()).not.toContain('secret');
});

test("a streamed body uses the one redirect mode in which Node's fetch keeps no copy", async () => {
	const fetch = jest
		.spyOn(globalThis, 'fetch')
		.mockImplementation(async () => Response.json({ id: 'a' }));
	await submit(await connect('openai'), ['Hi'], { model: 'm' });
	expect(fetch.mock.calls.map(([, init]) => init.redirect)).toEqual(['error', 'manual']);
});

test('an injected client is used, with its retries off', async () => {
	const base = await serve((_, response) => response.writeHead(500).end());
	const client = new OpenAI({ apiKey: 'client-key', baseURL: base.url });
	await expect(ask(await createAdapter('openai', { apiKey: '', client }))).rejects.toMatchObject({
		fault: 'server',
	});
	expect(base.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer client-key']);
});

test('closing an adapter aborts a read that is under way', async () => {
	const fetch = jest.fn(async () => Response.json({ data: [] }));
	const adapter = await connect('mistral', { fetch });
	fetch.mockReturnValueOnce(new Promise(() => {}));
	const models = adapter.listModels();
	await adapter.close();
	expect(fetch.mock.calls[0][1].signal.aborted).toBe(true);
	await models;
});

test('a create that gets no reply times out with its outcome unknown', async () => {
	let sent;
	const reached = new Promise((resolve) => (sent = resolve));
	const adapter = await connect('anthropic', { fetch: () => new Promise(() => sent()) });
	jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
	const failure = rejection(submit(adapter, ['Hi'], { model: 'm' }));
	await reached;
	await jest.advanceTimersByTimeAsync(MINUTE + 100);
	expect(await failure).toMatchObject({
		outcomeUnknown: true,
		message: expect.stringContaining('no reply for 60 s'),
	});
});

describe('a download', () => {
	const LINE = '{"key":"a-0","response":{}}\n';
	const metadata = { state: 'BATCH_STATE_SUCCEEDED', output: { responsesFile: 'files/a' } };
	const serving = (body, headers) =>
		connect('gemini', {
			fetch: async (url) =>
				url.includes('/download/')
					? new Response(body, { headers })
					: Response.json({ name: 'b', metadata }),
		});

	test.each([
		['short of its stated length', LINE, { 'content-length': '999' }],
		['in the middle of a line', `${LINE}{"key":`, {}],
	])('throws when it ends %s', async (_, body, headers) => {
		await expect(collect(await serving(body, headers), 'b')).rejects.toMatchObject({
			fault: 'interrupted',
		});
	});

	test('is not measured against a compressed length', async () => {
		const adapter = await serving(LINE, { 'content-length': '999', 'content-encoding': 'gzip' });
		expect(await collect(adapter, 'b')).toHaveLength(1);
	});

	test('throws when it stays silent', async () => {
		const adapter = await serving(new ReadableStream());
		jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
		const failure = rejection(collect(adapter, 'b'));
		await jest.advanceTimersByTimeAsync(IDLE_TIMEOUT);
		expect(await failure).toMatchObject({ fault: 'interrupted' });
	});

	test('is dropped when its reader stops early', async () => {
		const cancel = jest.fn();
		const body = new ReadableStream({
			pull: (stream) => stream.enqueue(Buffer.from(LINE)),
			cancel,
		});
		for await (const item of await (await serving(body)).iterResults('b')) if (item) break;
		expect(cancel).toHaveBeenCalled();
	});
});
