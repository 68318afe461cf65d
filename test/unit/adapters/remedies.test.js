const { createAdapter } = require('../../../src/batch/registry');
const { createFakeVendor } = require('../../fake-vendor');
const { TEXT, instantClock, rejection, submit } = require('./helpers');

function connect(name, path = '', settings = {}) {
	const vendor = createFakeVendor(settings);
	const { apiKey, fetch } = vendor;
	const baseUrl = vendor.apiUrl(name) + path;
	return createAdapter(name, { apiKey, fetch, baseUrl, clock: instantClock() });
}

describe.each(['openai', 'anthropic', 'gemini', 'mistral', 'azure', 'groq'])('%s', (name) => {
	test('a wrong base URL is named, and no id', async () => {
		const adapter = await connect(name, '/wrong');
		const calls = [
			() => adapter.listModels(),
			() => adapter.getBatch('a'),
			() => submit(adapter, ['a'], { model: 'm' }),
			() => adapter.callOnce({ model: 'm', prompt: 'a' }, TEXT),
		];
		for (const call of calls) {
			const { remedy } = await rejection(call());
			expect(remedy).toContain('base URL');
			expect(remedy).not.toMatch(/\bid\b/);
		}
	});

	test('a wrong id is named', async () => {
		expect((await rejection((await connect(name)).getBatch('msgbatch_a'))).remedy).toMatch(
			/\bid\b/,
		);
	});

	test('an endpoint without batches is told of ordinary calls', async () => {
		const adapter = await connect(name, '', { ordinaryOnly: true });
		const { remedy } = await rejection(submit(adapter, ['a'], { model: 'm' }));
		expect(remedy).toContain("'Deadline (Minutes)' to 0");
	});
});

test.each(['Not Found', 'Nothing here'])(
	'a list that answers "%s" has no id to check',
	async (detail) => {
		const fetch = async () => Response.json({ detail }, { status: 404 });
		const adapter = await createAdapter('mistral', { apiKey: 'key', fetch });
		expect((await rejection(adapter.listModels())).remedy).not.toMatch(/\bid\b/);
	},
);

test('an ordinary call to a batch deployment is told to remove the deadline', async () => {
	const call = (await connect('azure')).callOnce({ model: 'mine', prompt: 'a' }, TEXT);
	expect((await rejection(call)).remedy).toContain("Remove 'Deadline (Minutes)'");
});
