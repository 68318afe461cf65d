const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const nock = require('nock').default;

const {
	LlmBatchInputError,
	connect,
	openEmbeddedStore,
	registerAdapter,
	runBatch,
} = require('../../src/batch');
const { acme } = require('../support/acme-adapter');

const baseUrl = 'https://api.acme.test';
const folder = mkdtempSync(join(tmpdir(), 'llm-batch-acme-'));
let context;

beforeAll(async () => {
	nock.disableNetConnect();
	registerAdapter(acme);
	const store = await openEmbeddedStore(folder);
	context = await connect({ provider: 'acme', apiKey: 'key', baseUrl, store });
});
afterEach(() => {
	nock.cleanAll();
	jest.restoreAllMocks();
});
afterAll(async () => {
	nock.restore();
	await context.store.close();
	rmSync(folder, { recursive: true });
});

const replyTo = ({ ref, ask }) =>
	ask === 'bad' ? { ref, problem: 'Not allowed' } : { ref, say: ask.toUpperCase(), tokens: [3, 1] };

/** Gives the runs that are created. Each create is accepted, whatever status it then gets. */
function mockAcme({ createStatus = 200 } = {}) {
	const runs = [];
	const tagOf = (request) => new URL(request.url).searchParams.get('tag');
	const runOf = (request) => runs.find(({ run }) => request.url.includes(`/${run}/`));
	nock(baseUrl, { reqheaders: { 'acme-key': 'key' } })
		.persist()
		.post('/runs')
		.query(true)
		.reply(async (request) => {
			const tasks = await request.json();
			const run = `run-${Date.now()}${runs.length}`;
			runs.push({ run, tag: tagOf(request), tasks });
			return [createStatus, { run }];
		})
		.get('/runs')
		.query(true)
		.reply(200, (request) => runs.filter(({ tag }) => tag === tagOf(request)).map(({ run }) => run))
		.get(/^\/runs\/run-\d+$/)
		.reply(200, { phase: 'done' })
		.get(/\/replies$/)
		.reply(200, (request) => runOf(request).tasks.map(replyTo).reverse())
		.post('/ask')
		.reply(200, async (request) => replyTo(await request.json()));
	return runs;
}

const run = (prompts, options) =>
	runBatch(context, prompts, { model: 'acme:small', pollSeconds: 0.01, ...options });
const outputsOf = ({ rows }) => rows.map(({ output }) => output);

test('a registered adapter runs a whole job, split by its own limit', async () => {
	const runs = mockAcme();
	const result = await run(['one', 'bad', 'three']);
	expect(outputsOf(result)).toEqual(['ONE', null, 'THREE']);
	expect(result.rows[1].metadata).toMatchObject({ status: 'error', error: 'Not allowed' });
	expect(result.job).toMatchObject({
		provider: 'acme',
		usage: { inputTokens: 6, outputTokens: 2 },
	});
	expect(runs.map(({ tasks }) => tasks.length).sort()).toEqual([1, 2]);
	expect(runs[0].tasks[0].engine).toBe('small');
});

test('a create whose reply is lost is found by its label, and not sent again', async () => {
	const runs = mockAcme({ createStatus: 502 });
	expect(outputsOf(await run(['four']))).toEqual(['FOUR']);
	expect(runs).toHaveLength(1);
});

test('a deadline of 0 uses its ordinary calls', async () => {
	const runs = mockAcme();
	expect(outputsOf(await run(['five'], { deadlineMinutes: 0 }))).toEqual(['FIVE']);
	expect(runs).toEqual([]);
});

describe('the engine itself', () => {
	const spyOn = (member) => jest.spyOn(context.adapter, member);
	const refuse = () => {
		throw new LlmBatchInputError('Acme says no', 'Change it.');
	};

	test('has the very payload validated before it is submitted', async () => {
		const runs = mockAcme();
		const [validate, submit] = [
			spyOn('validateRequests').mockImplementationOnce(refuse),
			spyOn('submit'),
		];
		await expect(run(['six'])).rejects.toThrow('Acme says no');
		expect([runs, submit.mock.calls]).toEqual([[], []]);
		await run(['six']);
		expect(submit.mock.calls[0][0]).toBe(validate.mock.calls[1][0]);
	});

	test('has the ids of its largest batch checked before anything is sent', async () => {
		mockAcme();
		const [check, callOnce] = [
			spyOn('checkCustomIdLength').mockImplementation(refuse),
			spyOn('callOnce'),
		];
		await expect(run(Array(30).fill('seven'))).rejects.toThrow('Acme says no');
		expect(check.mock.calls).toEqual([[expect.stringMatching(/^\w{16}$/), 2]]);
		expect(callOnce).not.toHaveBeenCalled();
	});

	test('builds one output directive for all the batches that it sends, and passes it on', async () => {
		const runs = mockAcme();
		const [build, encoder] = [spyOn('buildOutputDirective'), spyOn('requestEncoder')];
		build.mockReturnValue({ style: 'plain' });
		await run(['eight', 'nine', 'ten']);
		expect(runs.flatMap(({ tasks }) => tasks.map(({ style }) => style))).toEqual(
			Array(3).fill('plain'),
		);
		// Once to check the rows' settings when they are stored, and once to send them.
		expect(build).toHaveBeenCalledTimes(2);
		expect(encoder.mock.calls).toEqual(Array(2).fill([{ kind: 'text' }, { style: 'plain' }]));
	});

	test('records an upload that only the result of a submit names, and deletes it', async () => {
		mockAcme();
		const submit = context.adapter.submit.bind(context.adapter);
		spyOn('submit').mockImplementation(async (...call) => ({
			...(await submit(...call)),
			providerInputRef: 'file-1',
		}));
		const deleteInput = spyOn('deleteInput');
		await run(['eleven']);
		expect(deleteInput.mock.calls).toEqual([['file-1']]);
	});

	test('runs an adapter whose encoder takes no directive', async () => {
		mockAcme();
		const requestEncoder = context.adapter.requestEncoder.bind(context.adapter);
		spyOn('requestEncoder').mockImplementation((output) => requestEncoder(output));
		expect(outputsOf(await run(['twelve']))).toEqual(['TWELVE']);
	});
});
