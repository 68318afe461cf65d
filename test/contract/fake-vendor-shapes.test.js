const { createFakeVendor } = require('../fake-vendor');
const { rawClient } = require('../fake-vendor/raw-client');
const { recorded, recordedText } = require('../fixtures');

const recordedLine = (file) => JSON.parse(recordedText(file).split('\n')[0]);

/** Keys and types. Only Gemini's newer models sign their thoughts, so signatures are left out. */
function shapeOf(value) {
	if (Array.isArray(value)) return typeof value[0] === 'number' ? 'numbers' : value.map(shapeOf);
	if (value === null || typeof value !== 'object') return value === null ? 'null' : typeof value;
	const entries = Object.entries(value).filter(([key]) => key !== 'thoughtSignature');
	return Object.fromEntries(entries.map(([key, member]) => [key, shapeOf(member)]));
}

const expectSameShape = (actual, expected) => expect(shapeOf(actual)).toEqual(shapeOf(expected));
const clientOf = (name, options) => rawClient(createFakeVendor(options), name);

describe('against recordings of the real vendors', () => {
	it.each(['responses', 'embeddings'])('OpenAI runs the recorded %s batch alike', async (name) => {
		const [upload, create, ...polls] = recorded(`openai/${name}.exchanges.json`);
		const client = clientOf('openai');
		const { body } = await client.create(upload.request_file_lines, {
			endpoint: create.request.endpoint,
		});
		expectSameShape((await client.get(`/files/${body.input_file_id}`)).body, upload.response);
		expectSameShape(body, create.response);
		const batch = await client.poll(body.id);
		expectSameShape(batch, polls.at(-2).response);

		const line = (await client.results(body.id)).find(({ custom_id: id }) => id === '0');
		const real = recordedLine(`openai/${name}.results.jsonl`);
		expectSameShape(line, real);
		const { bytes } = (await client.get(`/files/${batch.output_file_id}`)).body;
		const ratio = bytes / recordedText(`openai/${name}.results.jsonl`).length;
		expect(Math.abs(ratio - 1)).toBeLessThan(0.1);
	});

	it('Anthropic runs and cancels the recorded batches alike', async () => {
		const [create, , ended] = recorded('anthropic/two-requests.exchanges.json');
		const client = clientOf('anthropic');
		const { body } = await client.create(create.request.requests);
		expectSameShape(body, create.response);
		expectSameShape(await client.poll(body.id), ended.response);
		expectSameShape(
			(await client.results(body.id))[0],
			recordedLine('anthropic/two-requests.results.jsonl'),
		);

		const held = clientOf('anthropic', { hold: true });
		const cancelled = await held.cancel(await held.submit(['Hi']));
		expectSameShape(cancelled.body, recorded('anthropic/cancel.exchanges.json')[1].response);
	});

	it.each(['gemini', 'mistral'])('%s runs the recorded inline batch alike', async (name) => {
		const [create, running, ended] = recorded(`${name}/inline.exchanges.json`);
		const vendor = createFakeVendor({ hold: true });
		const client = rawClient(vendor, name);
		const { body } = await client.post(create.url, create.request);
		expectSameShape(body, create.response);
		expectSameShape(await client.poll(body.id ?? body.name), running.response);
		vendor.release();
		expectSameShape(await client.poll(body.id ?? body.name), ended.response);
	});

	it('Gemini runs batches from files alike', async () => {
		const { batch, results } = recorded('gemini/file-input.reserialised.json');
		const client = clientOf('gemini');
		const id = await client.submit(['Hi']);
		expectSameShape(await client.poll(id), batch);
		expectSameShape(await client.results(id), [{ key: '', response: results[0].body }]);
	});

	it('Groq runs a batch alike', async () => {
		const { batch, results } = recorded('groq/chat-structured.reserialised.json');
		const client = clientOf('groq');
		const id = await client.submit(['Hi']);
		expectSameShape(await client.poll(id), batch);
		expectSameShape((await client.results(id))[0].response, results[0]);
	});
});

it("a line of Gemini's embedding results has its token count as text", async () => {
	const client = clientOf('gemini');
	const lines = [{ key: 'a', request: { content: { parts: [{ text: 'Hi' }] } } }];
	const { body } = await client.create(lines, {
		method: 'gemini-embedding-001:asyncBatchEmbedContent',
	});
	expect(shapeOf(await client.results(body.name))).toEqual([
		{ key: 'string', response: { tokenCount: 'string', embedding: { values: 'numbers' } } },
	]);
});
