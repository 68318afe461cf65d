const { answered, current, execute, operate, rowsOf, run, step } = require('./harness');

const rows = rowsOf('one', 'two');
const allAnswered = rows.map((row, index) => answered(row, index));

function expectRefusal({ error }, words) {
	expect(error?.message).toContain(words);
	expect(error.description).toMatch(/\w+ \w+/);
	expect(current.vendor.calls).toEqual([]);
}

describe('refuses before any vendor call', () => {
	const gemini = { provider: 'gemini', model: 'gemini-2.5-flash' };
	const schema = (jsonSchema) => ({ outputType: 'jsonSchema', jsonSchema });

	test.each([
		[{ model: ' ' }, "'Model' is not set"],
		[{ model: 'anthropic:claude-haiku-4-5' }, 'anthropic'],
		[{ prompt: '={{ $json.txet }}' }, "'Prompt' reads the field 'txet'"],
		[{ systemPrompt: '={{ $json.txet }}' }, "'System Prompt' reads the field 'txet'"],
		[{ prompt: 'Say {{ $json.text }}' }, "'Prompt' holds an expression but is set to Fixed"],
		[{ systemPrompt: 'Say {{ $json.text }}' }, "'System Prompt' holds an expression"],
		[{ options: { skipIf: '{{ $json.done }}' } }, "'Skip If' holds an expression"],
		[{ outputType: 'fields' }, 'field'],
		[{ outputType: 'jsonExample', jsonExample: '{a' }, 'JSON'],
		[schema('{"type": "strnig"}'), 'schema'],
		[schema('{"$ref": "#/nowhere"}'), '#/nowhere'],
		[{ options: { maxTokens: '={{ $json.text }}' } }, "'Max Tokens' must be a whole number"],
		[{ options: { temperature: 3 } }, "'Temperature'"],
		[{ options: { requestParams: '{a' } }, "'Request Parameters' is not valid JSON"],
		[{ options: { requestParams: '[1]' } }, "'Request Parameters' must be a JSON object"],
		[{ options: { earlierTurns: '[{"role":"robot"}]' } }, "'Earlier Turns'"],
		[{ options: { maxAttempts: 0 } }, "'Max Attempts'"],
		[{ options: { maxCostUsd: 0 } }, "'Max Cost (USD)'"],
		[{ options: { pollSeconds: -1 } }, "'Poll Interval (Seconds)'"],
		[{ options: { testRows: 0 } }, "'Test Rows'"],
		[{ options: { outputField: '' } }, "'Output Field'"],
		[{ options: { outputField: 'llmBatch' } }, 'must differ'],
		[{ options: { includeInputFields: 'selected' } }, "'Input Fields to Include'"],
		[{ options: { inputFields: 'idd' } }, "'idd'"],
		[{ provider: 'anthropic', model: 'claude-haiku-4-5', outputType: 'embedding' }, 'embedding'],
		[
			{ outputType: 'embedding', options: { attachmentUrls: 'https://example.com/a.png' } },
			'only text',
		],
		[{ ...gemini, options: { deadlineMinutes: 5 } }, "'Deadline (Minutes)'"],
		[{ ...gemini, options: { attachmentUrls: 'https://example.com/a.png' } }, 'URL'],
		[{ provider: 'groq' }, 'No credential is selected for Groq'],
		[{ provider: 'nobody' }, 'nobody'],
		[{ store: 'postgres' }, 'Job Store'],
	])('%j', async (parameters, words) => expectRefusal(await run(parameters, rows), words));

	test.each([
		[{ apiKey: ' ' }, 'API Key'],
		[{ apiKey: 'a\nb' }, 'API Key'],
		[{ url: 'not a url' }, 'URL'],
		[{ allowedHttpRequestDomains: 'domains', allowedDomains: 'example.com' }, '127.0.0.1'],
		[{ allowedHttpRequestDomains: 'domains', allowedDomains: '' }, '127.0.0.1'],
	])('the credential %j', async (credential, words) =>
		expectRefusal(await run({}, rows, { credential }), words),
	);

	test('the embedded store in queue mode', async () => {
		process.env.EXECUTIONS_MODE = 'queue';
		const result = await run({}, rows).finally(() => delete process.env.EXECUTIONS_MODE);
		expectRefusal(result, 'queue mode');
	});

	test('a workflow timeout that would strike first', async () => {
		const settings = { executionTimeout: 1800 };
		expectRefusal(await run({}, rows, { settings }), 'times out after 30 minutes');
		expectRefusal(await execute([step('submit'), step('wait')], rows, { settings }), 'times out');
		const { items } = await run({ options: { deadlineMinutes: 10 } }, rows, { settings });
		expect(items).toEqual(allAnswered);
	});

	test.each(['../files', 'a?limit=1', 'a#b', '..', '%2e%2e/x', 'http://127.0.0.1/x'])(
		'the job ID %s',
		async (jobId) => {
			expectRefusal(await operate('cancel', [{ jobId }]), 'not a valid');
			expectRefusal(
				await operate('getResults', [{ jobId }], { provider: 'gemini' }),
				'not a valid',
			);
		},
	);
});

test.each(['run', 'submit'])('%s shows a wrong model before a batch is made', async (operation) => {
	const many = rowsOf(...Array.from({ length: 20 }, (_, index) => `row ${index}`));
	const { error } = await operate(operation, many, { model: 'gpt-mistyped' });
	expect(error.message).toContain('gpt-mistyped');
	expect(current.vendor.batches).toEqual([]);
});
