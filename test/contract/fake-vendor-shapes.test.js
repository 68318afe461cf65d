const fs = require('node:fs');
const path = require('node:path');
const Ajv = require('ajv/dist/2020');
const { createFakeVendor } = require('../fake-vendor');
const { rawClient } = require('../fake-vendor/raw-client');

const REFERENCES = path.join(__dirname, '../../../shared/vendors');
const withReferences = fs.existsSync(REFERENCES) ? describe : describe.skip;

const read = (file) => fs.readFileSync(path.join(REFERENCES, file), 'utf8');
const recorded = (file) => JSON.parse(read(`recorded/${file}`));
const recordedLine = (file) => JSON.parse(read(`recorded/${file}`).split('\n')[0]);

/** Keys and types. Only Gemini's newer models sign their thoughts, so signatures are left out. */
function shapeOf(value) {
	if (Array.isArray(value)) return typeof value[0] === 'number' ? 'numbers' : value.map(shapeOf);
	if (value === null || typeof value !== 'object') return value === null ? 'null' : typeof value;
	const entries = Object.entries(value).filter(([key]) => key !== 'thoughtSignature');
	return Object.fromEntries(entries.map(([key, member]) => [key, shapeOf(member)]));
}

/** Some recordings were saved with `{}` for null. */
const restoreNulls = (value) => JSON.parse(JSON.stringify(value).replaceAll('{}', 'null'));
const expectSameShape = (actual, expected) => expect(shapeOf(actual)).toEqual(shapeOf(expected));
const clientOf = (name, options) => rawClient(createFakeVendor(options), name);

withReferences('against recordings of the real vendors', () => {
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
		const ratio = bytes / read(`recorded/openai/${name}.results.jsonl`).length;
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

		const lines = [{ key: 'a', request: { content: { parts: [{ text: 'Hi' }] } } }];
		const { body } = await client.create(lines, {
			method: 'gemini-embedding-001:asyncBatchEmbedContent',
		});
		expectSameShape(await client.results(body.name), [
			recordedLine('gemini/file-embeddings.results.jsonl'),
		]);
	});

	it('Groq runs a batch alike', async () => {
		const { batch, results } = restoreNulls(recorded('groq/chat-structured.reserialised.json'));
		const client = clientOf('groq');
		const id = await client.submit(['Hi']);
		expectSameShape(await client.poll(id), batch);
		expectSameShape((await client.results(id))[0].response, results[0]);
	});
});

withReferences('against OpenAPI documents', () => {
	/** Some `nullable` marks in these documents have no `type` beside them, which Ajv refuses. */
	function checkerOf({ components }) {
		const schemas = JSON.parse(JSON.stringify(components.schemas), (key, value) => {
			if (key === '$recursiveAnchor' || key === '$recursiveRef') return undefined;
			if (typeof value?.nullable !== 'boolean') return value;
			const { nullable, ...schema } = value;
			return nullable ? { anyOf: [schema, { type: 'null' }] } : schema;
		});
		const ajv = new Ajv({
			strict: false,
			validateSchema: false,
			validateFormats: false,
			unicodeRegExp: false,
			inlineRefs: false,
			code: { optimize: false },
		});
		ajv.addSchema({ components: { schemas } }, 'spec');
		return (name, value) => {
			ajv.validate(`spec#/components/schemas/${name}`, value);
			expect(ajv.errors).toBeNull();
		};
	}

	/** The real API sends null for unset fields that its document calls optional. */
	const withoutNulls = (value) =>
		Object.fromEntries(Object.entries(value).filter(([, member]) => member !== null));

	it("fits OpenAI's", async () => {
		const expectFit = checkerOf(JSON.parse(read('specs/openai-openapi.json')));
		const client = clientOf('openai');
		const batch = await client.poll(await client.submit(['Hi']));
		expectFit('Batch', withoutNulls(batch));
		expectFit(
			'OpenAIFile',
			withoutNulls((await client.get(`/files/${batch.output_file_id}`)).body),
		);
		expectFit('ListModelsResponse', (await client.get('/models')).body);
		expectFit('ErrorResponse', (await client.ask({ colour: 1 })).body);
		const { user, ...response } = (await client.ask()).body;
		expect(user).toBeNull();
		expectFit('Response', response);
		const chat = { model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] };
		expectFit('CreateChatCompletionResponse', (await client.post('/chat/completions', chat)).body);
		const embed = { model: 'text-embedding-3-small', input: 'Hi' };
		expectFit('CreateEmbeddingResponse', (await client.post('/embeddings', embed)).body);
	});

	it("fits OpenAI's for result lines of every kind", async () => {
		const expectFit = checkerOf(JSON.parse(read('specs/openai-batch-lines.json')));
		const vendor = createFakeVendor({
			hold: true,
			answer: ({ prompt }) => prompt === 'Bad' && { error: {} },
		});
		const client = rawClient(vendor, 'openai');
		const id = await client.submit(['Good', 'Bad', 'Late']);
		vendor.finish(id, { status: 'expired', done: 2 });
		const lines = await client.results(id);
		expect(lines).toHaveLength(3);
		for (const line of lines) expectFit('BatchRequestOutput', line);
	});

	it("fits Mistral's", async () => {
		const expectFit = checkerOf(require('js-yaml').load(read('specs/mistral-openapi.yaml')));
		const client = clientOf('mistral');
		const job = await client.poll(await client.submit(['Hi']));
		expectFit('ListBatchJobsResponse', (await client.get('/batch/jobs')).body);
		expectFit('GetFileResponse', (await client.get(`/files/${job.output_file}`)).body);
		expectFit(
			'DeleteFileResponse',
			(await client.call('DELETE', `/files/${job.output_file}`)).body,
		);
		expectFit(
			'DeleteBatchJobResponse',
			(await client.call('DELETE', `/batch/jobs/${job.id}`)).body,
		);
		expectFit('ModelList', (await client.get('/models')).body);
		expectFit(
			'EmbeddingResponse',
			(await client.post('/embeddings', { model: 'mistral-embed', input: 'Hi' })).body,
		);
	});
});
