const { refuse } = require('../api-error');
const { dimensionsOf, purposeOf } = require('../models');
const { textOf } = require('../request');
const { attachmentAt } = require('../rules/attachments');
const { checkLooseSchema } = require('../rules/schemas');
const {
	among,
	anyObject,
	boolean,
	integer,
	list,
	number,
	object,
	string,
	stringMap,
	stringOr,
	tagged,
	unchecked,
} = require('../rules/shape');

const CHAT = '/v1/chat/completions';
const EMBEDDINGS = '/v1/embeddings';

const chunk = tagged({
	text: { 'text!': string },
	image_url: { 'image_url!': stringOr(object({ 'url!': string, detail: string })) },
	document_url: { 'document_url!': string, document_name: string },
});

const chat = object({
	model: string,
	'messages!': list(
		object({
			'role!': among('system', 'user', 'assistant'),
			'content!': stringOr(list(chunk, 1)),
			prefix: boolean,
		}),
		1,
	),
	max_tokens: integer(0),
	temperature: number(0, 1.5),
	top_p: number(0, 1),
	stream: among(false),
	reasoning_effort: among('none', 'minimal', 'low', 'medium', 'high', 'xhigh'),
	response_format: tagged({
		text: {},
		json_object: {},
		json_schema: {
			'json_schema!': object({
				'name!': string,
				'schema!': anyObject,
				description: string,
				strict: boolean,
			}),
		},
	}),
	...unchecked(`stop random_seed metadata tools tool_choice presence_penalty frequency_penalty n prediction
		parallel_tool_calls prompt_mode guardrails prompt_cache_key service_tier safe_prompt`),
});

const embeddings = object({
	model: string,
	'input!': stringOr(list(string, 1)),
	output_dimension: integer(1),
	encoding_format: among('float', 'base64'),
	...unchecked('metadata output_dtype'),
});

const line = object({ custom_id: string, 'body!': anyObject });

const createJob = object({
	'endpoint!': among(CHAT, EMBEDDINGS),
	'model!': string,
	input_files: list(string, 1),
	requests: list(anyObject),
	metadata: stringMap({ keyLength: 32, minLength: 1 }),
	timeout_hours: integer(1, 168),
});

function check(shape, value) {
	const problem = shape(value);
	if (!problem) return;
	const [code, message] = {
		unknown: ['extra_forbidden', 'Extra inputs are not permitted'],
		missing: ['missing', 'Field required'],
		invalid: ['value_error', `Input should be ${problem.expected}`],
	}[problem.kind];
	refuse(422, message, { code, param: ['body', ...problem.path] });
}

function checkModel({ account, api }, model, endpoint) {
	if (
		!account.hasModel(api, model) ||
		purposeOf(model) !== (endpoint === CHAT ? 'chat' : 'embedding')
	) {
		refuse(400, `Invalid model: ${model}`, { code: 'invalid_model' });
	}
}

function readChat(body, request) {
	check(chat, body);
	function readChunk({ text, image_url: image, document_url: document }) {
		if (image)
			request.attachments.push(attachmentAt('image', image.url ?? image, { maxBytes: 20_000_000 }));
		if (document) request.attachments.push(attachmentAt('pdf', document));
		return text;
	}
	request.setMessages(
		body.messages.map(({ role, content }) => ({ role, content: textOf(content, readChunk) })),
	);
	const last = body.messages.at(-1);
	if (last.role !== 'user' && !last.prefix)
		refuse(400, `Expected last role User but got ${last.role}`);
	request.maxTokens = body.max_tokens ?? undefined;
	request.jsonMode = body.response_format?.type === 'json_object';
	const schema = body.response_format?.json_schema?.schema;
	if (schema) request.schema = checkLooseSchema(schema, 'response_format');
}

function readEmbeddings(body, request) {
	check(embeddings, body);
	const inputs = [body.input].flat();
	const dimensions = body.output_dimension ?? dimensionsOf(request.model);
	Object.assign(request, { embedding: true, prompt: inputs[0], dimensions });
	request.echo = {
		inputs: inputs.length > 1 ? inputs : undefined,
		base64: body.encoding_format === 'base64',
	};
}

/** In a batch the model is the job's, and a line may only repeat it. */
const readerFor = (model, endpoint) =>
	function read(body, request) {
		request.model = model;
		(endpoint === CHAT ? readChat : readEmbeddings)(body, request);
		if ((body.model ?? model) !== model) refuse(400, `The model of each request must be ${model}.`);
	};

module.exports = { check, checkModel, createJob, line, readerFor };
