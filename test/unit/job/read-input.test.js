const { createWorld, numbered, statusesOf } = require('../../support/job-world');

const prompts = numbered(10);

describe('input', () => {
	test('a lone surrogate is made well-formed before it is hashed and sent', async () => {
		const world = await createWorld();
		world.expectAnsweredOnce(await world.run([{ prompt: 'a\ud83d', systemPrompt: '\udc00' }]), [
			'a\ufffd',
		]);
		const { job } = await world.run([{ prompt: 'a\ufffd', systemPrompt: '\ufffd' }]);
		expect(job.reusedCount).toBe(1);
	});

	test('blank rows are skipped, and a job of nothing else ends without a call', async () => {
		const world = await createWorld();
		expect(statusesOf((await world.run(['', ' \n'])).rows)).toEqual(['skipped', 'skipped']);
		expect((await world.run([])).job.requestCount).toBe(0);
		expect(world.vendor.calls).toEqual([]);
	});

	test('a job is split by count', async () => {
		const world = await createWorld({
			adapterLimits: { maxRequests: 4 },
			limits: { maxRequests: 4 },
		});
		world.expectAnsweredOnce(await world.run(prompts), prompts);
		expect(world.vendor.batches.map((batch) => batch.requestCount).sort()).toEqual([2, 4, 4]);
	});

	test.each(['openai', 'anthropic'])(
		'%s: a job is split by encoded bytes, and an oversized row fails alone',
		async (provider) => {
			const limits = { adapterLimits: { maxPayloadBytes: 3000 }, limits: { maxBytes: 3000 } };
			const world = await createWorld({ provider, ...limits });
			const wide = prompts.map((prompt) => prompt + '語'.repeat(300));
			const { rows } = await world.run(['語'.repeat(1100), ...wide]);
			expect(rows[0].metadata).toMatchObject({
				status: 'error',
				error: expect.stringMatching(/limit/),
			});
			world.expectAnsweredOnce({ rows: rows.slice(1) }, wide);
			expect(world.vendor.batches).toHaveLength(5);
		},
	);

	test.each([
		['openai', 'gpt-5-mini', 2],
		['anthropic', 'claude-opus-4-5', 1],
	])('%s: rows that also name %s make %d batches', async (provider, other, batchCount) => {
		const world = await createWorld({ provider });
		const requests = prompts.map((prompt, i) => ({ prompt, model: i % 2 ? other : world.model }));
		const result = await world.run(requests);
		world.expectAnsweredOnce(result, prompts);
		expect(result.rows[1].metadata.model).toContain(other);
		expect(world.vendor.batches).toHaveLength(batchCount);
	});
});

test("a request's identity is the same in every release", async () => {
	const world = await createWorld();
	world.context.credentialKey = 'credential';
	const request = {
		prompt: 'Card not here yet',
		systemPrompt: 'Classify',
		maxTokens: 100,
		temperature: 0,
		params: { top_p: 1 },
		turns: [
			{ role: 'user', content: 'Hello' },
			{ role: 'assistant', content: 'greeting' },
		],
		attachments: [{ kind: 'image', mimeType: 'image/png', base64: 'AAAA' }],
	};
	const output = {
		kind: 'json',
		schema: { type: 'object', properties: { label: { type: 'string' } } },
	};
	await world.plan(['one', 'one']);
	await world.plan([request], { output });
	const keys = world.database
		.run('select key from requests order by id')
		.rows.map(({ key }) => key);
	const { credentialKey } = await world.connect({ baseUrl: 'https://api.openai.com/v1' });
	expect([credentialKey, ...keys]).toEqual([
		'y4-BLvuOoRXxHRLRoz7wuA',
		'w9ThIsTHz7Id8M7Wx_JN27',
		'w9ThIsTHz7Id8M7Wx_JN27.1',
		'8N6A_vyCA0rHQ-mwG9OmqN',
	]);
});
