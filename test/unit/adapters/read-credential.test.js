const { LlmBatchInputError } = require('../../../src/batch/contract');
const { createAdapter, getAdapterRegistration } = require('../../../src/batch/registry');

const read = (name, fields) => getAdapterRegistration(name).readCredential(fields);

const azure = 'https://acme.openai.azure.com';
const foundry = 'https://acme.services.ai.azure.com';

test.each([
	['openai', {}, 'https://api.openai.com/v1'],
	['openai', { url: ' https://api.openai.com/ ' }, 'https://api.openai.com/v1'],
	['openai', { url: 'https://llm.test/v1/chat/completions' }, 'https://llm.test/v1'],
	['anthropic', { url: 'https://llm.test/claude/v1/' }, 'https://llm.test/claude'],
	['gemini', { host: 'https://llm.test/v1beta' }, 'https://llm.test'],
	['mistral', {}, 'https://api.mistral.ai/v1'],
	['groq', {}, 'https://api.groq.com/openai/v1'],
	['azure', { resourceName: ' acme ' }, `${azure}/openai/v1`],
	['azure', { resourceName: 'x', endpoint: `${azure}/` }, `${azure}/openai/v1`],
	['azure', { endpoint: `${azure}/openai/deployments/a/chat?api-version=1` }, `${azure}/openai/v1`],
	[
		'azure',
		{ endpointType: 'foundry', endpoint: azure, foundryEndpoint: `${foundry}/openai/v1/` },
		`${foundry}/openai/v1`,
	],
])('%s with %j uses %s', (name, fields, baseUrl) => {
	expect(read(name, { apiKey: ' Bearer key\n', ...fields })).toMatchObject({
		apiKey: 'key',
		baseUrl,
	});
});

test("OpenAI's organization is sent, and its extra header only when switched on", () => {
	const fields = { apiKey: 'key', organizationId: 'org-1', headerName: 'X-A', headerValue: 'b' };
	expect(read('openai', fields).headers).toEqual({ 'OpenAI-Organization': 'org-1' });
	expect(read('openai', { ...fields, header: true }).headers).toMatchObject({ 'X-A': 'b' });
});

test('a custom endpoint needs no key, and its limits replace those of its protocol', async () => {
	const options = read('custom', {
		protocol: 'anthropic',
		baseUrl: 'http://llm.test',
		apiKey: '',
		headers: '{"x-team": 7}',
		maxRequests: 0,
		maxPayloadMb: 500,
		maxRequestMb: 0.5,
	});
	expect(options.headers).toEqual({ 'x-team': '7' });
	expect(await createAdapter('custom', options, 'llmBatchCustomApi')).toMatchObject({
		name: 'custom',
		priceProvider: null,
		maxRequests: 100_000,
		maxPayloadBytes: 500e6,
		maxRequestBytes: 500_000,
	});
});

test.each([
	['openai', { apiKey: ' ' }, 'API Key'],
	['openai', { apiKey: 'SECRET\nSECRET' }, 'API Key'],
	['openai', { url: 'SECRET' }, 'Base URL'],
	['openai', { url: 'https://user:SECRET@llm.test' }, 'Base URL'],
	['anthropic', { header: true, headerName: 'a: SECRET' }, 'Header Name'],
	['anthropic', { header: true, headerName: 'a', headerValue: 'SECRET\r\nb' }, 'Header Value'],
	['gemini', { host: 'https://llm.test?key=SECRET' }, 'Host'],
	['azure', { resourceName: 'llm.test/SECRET' }, 'Resource Name'],
	['custom', { baseUrl: '' }, 'Base URL'],
	['custom', { baseUrl: 'ftp://llm.test' }, 'Base URL'],
	['custom', { protocol: 'SECRET' }, 'Protocol'],
	['custom', { headers: '{"a": SECRET}' }, 'Extra Headers'],
	['custom', { headers: '["SECRET"]' }, 'Extra Headers'],
	['custom', { headers: '{"Host": "SECRET"}' }, 'Extra Headers'],
	['custom', { maxRequests: -1 }, 'Max Requests per Batch'],
])('%s with %j is refused, naming %s and no secret', (name, fields, field) => {
	const attempt = () => read(name, { apiKey: 'key', baseUrl: 'https://llm.test', ...fields });
	expect(attempt).toThrow(LlmBatchInputError);
	expect(attempt).toThrow(`'${field}'`);
	expect(attempt).not.toThrow('SECRET');
});
