const { findBlame } = require('../../../src/batch/adapters/http/find-blame');
const { createAdapter } = require('../../../src/batch/registry');
const { createFakeVendor } = require('../../fake-vendor');
const { TEXT, collect, instantClock, rejection, submit } = require('./helpers');

const MODELS = {
	openai: 'gpt-4o-mini',
	anthropic: 'claude-haiku-4-5',
	gemini: 'gemini-2.5-flash',
	mistral: 'mistral-small-latest',
	groq: 'llama-3.1-8b-instant',
};

/** The same refusal, as a line of a batch and as the reply to an ordinary call. */
async function refusals(name, error) {
	const vendor = createFakeVendor({ answer: () => ({ error }) });
	const { apiKey, fetch } = vendor;
	const options = { apiKey, fetch, baseUrl: vendor.apiUrl(name), clock: instantClock() };
	const adapter = await createAdapter(name, options);
	const model = MODELS[name];
	const [line] = await collect(adapter, (await submit(adapter, ['a'], { model })).batchId);
	return [line.error, await rejection(adapter.callOnce({ prompt: 'a', model }, TEXT))];
}

describe.each(Object.keys(MODELS))('%s', (name) => {
	test.each([
		['row', 400, 'prompt is too long: 3333404 tokens > 200000 maximum'],
		['row', 400, 'input length and `max_tokens` exceed context limit: 199000 + 16000 > 200000'],
		['row', 400, 'The input token count (1200000) exceeds the maximum number of tokens allowed.'],
		[
			'row',
			400,
			'Prompt contains 300000 tokens, too large for model with 262144 maximum context length',
		],
		['row', 400, 'Please reduce the length of the messages or completion.'],
		['row', 400, 'Error while downloading https://example.com/schema.png.'],
		['row', 400, 'Unable to download the file. Please verify the URL and try again.'],
		['row', 400, "File could not be fetched from url 'https://example.com/a.pdf'"],
		['row', 400, 'failed to retrieve media: received status code: 404'],
		['row', 400, 'Could not process image'],
		['row', 400, 'Unable to process input image. Please retry.'],
		['row', 400, 'messages.0.content.0.pdf.source.base64.data: The PDF specified was not valid.'],
		['row', 400, 'The document has no pages.'],
		['row', 400, "The prompt triggered Azure OpenAI's content management policy."],
		['row', 413, 'Request exceeds the maximum size'],
		['row', 400, 'The image data you provided does not represent a valid image.'],
		['row', 400, "Invalid 'input[0]': maximum input length is 8192 tokens."],
		['row', 400, 'Image does not match the provided media type image/png'],
		['row', 400, 'Only HTTPS URLs are supported.'],
		['row', 400, 'The file you uploaded is badly formatted or corrupted.'],
		['row', 400, 'Unsupported MIME type for this model: image/tiff'],
		['row', 400, 'messages.0.content.1.text: text content blocks must be non-empty'],
		['row', 400, '* GenerateContentRequest.contents[0].parts[0].data: must have one field'],
		['row', 400, 'Generated JSON does not match the expected schema.'],
		['row', 400, 'The model ran out of tokens while thinking.'],
		['row', 400, '`inputs` tokens + `max_new_tokens` must be <= 4096.'],
		['row', 400, 'max_tokens must be at least 1, got -53.'],
		['row', 400, 'Invalid URL: ftp://example.com/temperature/schema.png'],
		['row', 403, 'You do not have permission to access the File a1 or it may not exist.'],
		['row', 403, 'Cannot fetch content from the provided URL.'],
		['row', 403, 'This model requires moderation. Your input was flagged for "violence".'],
		['row', 404, 'Received 404 status code when fetching image from URL: https://example.com/a'],
		[
			'job',
			403,
			'Your resource has been blocked for behavior that may violate our content policy.',
		],
		['job', 404, 'The model `gpt-4-vision-preview` is not found, or is not supported.'],
		[
			'job',
			400,
			"Unsupported value: 'messages[0].role' does not support 'system' with this model.",
		],
		['job', 400, 'messages.0.content.0.cache_control.ttl: Extra inputs are not permitted'],
		['job', 400, 'Budget 0 is invalid. This model only works in thinking mode.'],
		['job', 400, 'thinking.budget_tokens: Input should be greater than or equal to 1024'],
		['job', 400, 'User location is not supported for the API use.'],
		[undefined, 400, 'Image input is not supported by this model.'],
		[undefined, 400, 'Invalid content type. image_url is only supported by certain models.'],
		[undefined, 400, 'messages[1].content must be a string'],
		[undefined, 400, 'Stopped after a best effort.'],
		[undefined, 400, 'Cannot open https://example.com/thinking/schema'],
		[undefined, 404, 'Nothing at https://example.com/a.png'],
		['job', 400, "Tool use with a response mime type: 'application/json' is unsupported"],
		['job', 403, 'Error retrieving credentials'],
		['job', 401, 'Unauthorized'],
		['job', 403, 'Not allowed'],
		['job', 400, 'Your credit balance is too low'],
		['job', 404, 'model: claude-sonet-4-5'],
		['job', 400, 'Invalid model: mistral-smal'],
		['job', 400, '`temperature` is deprecated for this model.'],
		[
			'job',
			400,
			'max_tokens: 200000 > 64000, which is the maximum allowed number of output tokens',
		],
		['job', 400, 'max_tokens is too large: 200000. This model supports at most 16384.'],
		['job', 400, "Invalid schema for response_format 'output': In context=(), 'file' is invalid."],
		['job', 400, 'Schema is too complex for compilation.'],
		['job', 400, 'foo: Extra inputs are not permitted'],
		[undefined, 400, 'Something else'],
		[undefined, 500, 'The server could not read the schema'],
	])('blames the %s for %i %s', async (blame, status, message) => {
		const errors = await refusals(name, { status, message });
		expect(errors.map((error) => error.blame)).toEqual([blame, blame]);
	});
});

test.each([
	['row', 'context_length_exceeded'],
	['row', 'invalid_image_url'],
	['row', 'content_filter'],
	['job', 'model_not_found'],
	['job', 'unsupported_parameter'],
	['job', 'invalid_json_schema'],
])('blames the %s for the code %s, whatever the message says', async (blame, code) => {
	const message = 'The temperature is too long to download';
	const errors = await refusals('openai', { status: 400, code, message });
	expect(errors.map((error) => error.blame)).toEqual([blame, blame]);
});

test("an ordinary call that is over a whole minute's allowance is not waited for", async () => {
	const message =
		'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 50000';
	const [, error] = await refusals('openai', { status: 429, message });
	expect(error).toMatchObject({ fault: 'invalid', blame: 'row' });
});

test.each([429, 400])("Anthropic's code for a spend limit is read from a %i", async (status) => {
	const code = 'enforced_spend_limit_reached';
	const [line, error] = await refusals('anthropic', { status, code, message: 'Access is paused.' });
	expect(line).toMatchObject({ retryable: false, blame: 'job' });
	expect(error.fault).toBe('billing');
});

test("a param that points into the row's content is enough", () => {
	const blameFor = (param) => findBlame({ message: 'Not accepted.', codes: '', param }, 400);
	expect(blameFor('input[0].content[1].file_data')).toBe('row');
	expect(blameFor('messages.[1].content')).toBe('row');
	expect(blameFor('messages')).toBeUndefined();
	expect(blameFor('seed')).toBe('job');
});

test.each([
	['invalid', 403, 'You do not have permission to access the File a1 or it may not exist.'],
	['invalid', 404, 'Error while downloading: the requested URL returned 404.'],
	['auth', 403, '<html>Access denied. Download our browser check.</html>'],
	['unsupported', 404, 'Invalid URL (POST /v1/responses)'],
])('an ordinary call is %s for %i %s', async (fault, status, message) => {
	const [, error] = await refusals('openai', { status, message });
	expect(error.fault).toBe(fault);
});
