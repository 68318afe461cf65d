const { refuse } = require('../api-error');
const {
	among,
	anyObject,
	anything,
	boolean,
	integer,
	list,
	matching,
	number,
	object,
	string,
	stringMap,
	stringOr,
	tagged,
	unchecked,
} = require('../rules/shape');

const metadata = stringMap({ pairs: 16, keyLength: 64 });
const effort = among('none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max');
const detail = among('low', 'high', 'auto', 'original');
const breakpoint = { prompt_cache_breakpoint: object({ 'mode!': among('explicit') }) };
const namedSchema = {
	'name!': matching(/^[a-zA-Z0-9_-]{1,64}$/),
	'schema!': anyObject,
	description: string,
	strict: boolean,
};

const sampling = {
	'model!': string,
	temperature: number(0, 2),
	top_p: number(0, 1),
	stream: among(false),
	store: boolean,
	metadata,
	tools: list(anyObject),
	...unchecked('parallel_tool_calls service_tier tool_choice top_logprobs user'),
};

const openAiOnly = {
	prompt_cache_key: matching(/^.{0,64}$/),
	prompt_cache_options: object({ mode: among('implicit', 'explicit'), ttl: string }),
	...unchecked('moderation prompt_cache_retention safety_identifier'),
};

const roles = ['system', 'developer', 'user', 'assistant'];
const messageOf = (parts, fields) =>
	object({ 'role!': among(...roles), 'content!': stringOr(list(tagged(parts), 1)), ...fields });

const inputMessage = messageOf(
	{
		input_text: { 'text!': string, ...breakpoint },
		input_image: { 'image_url!': string, detail, ...breakpoint },
		input_file: {
			filename: string,
			file_data: string,
			file_url: string,
			file_id: string,
			detail,
			...breakpoint,
		},
	},
	{ type: among('message') },
);
const outputMessage = messageOf(
	{ output_text: { 'text!': string, ...unchecked('annotations logprobs') } },
	unchecked('type id status phase'),
);

const responses = object({
	...sampling,
	...openAiOnly,
	'input!': stringOr(
		list((item) => (item?.role === 'assistant' ? outputMessage : inputMessage)(item), 1),
	),
	instructions: string,
	max_output_tokens: integer(16),
	reasoning: object({ effort, ...unchecked('summary context mode') }),
	text: object({
		format: tagged({ text: {}, json_object: {}, json_schema: namedSchema }),
		verbosity: among('low', 'medium', 'high'),
	}),
	...unchecked(`access_programs background background_options context_management conversation image
		include max_tool_calls previous_response_id prompt storage_routing truncation`),
});

const imagePart = { 'image_url!': object({ 'url!': string, detail }), ...breakpoint };
const chatOf = (parts, fields) =>
	object({
		...sampling,
		'messages!': list(messageOf(parts, { name: string }), 1),
		max_tokens: integer(1),
		max_completion_tokens: integer(1),
		reasoning_effort: effort,
		response_format: tagged({
			text: {},
			json_object: {},
			json_schema: { 'json_schema!': object(namedSchema) },
		}),
		frequency_penalty: number(-2, 2),
		presence_penalty: number(-2, 2),
		n: integer(1),
		seed: integer(),
		...unchecked('function_call functions logit_bias logprobs stop'),
		...fields,
	});

const chatParts = {
	text: { 'text!': string, ...breakpoint },
	image_url: imagePart,
	file: {
		'file!': object({ filename: string, file_data: string, file_id: string }),
		...breakpoint,
	},
};
const partsWithoutFiles = { text: { 'text!': string }, image_url: imagePart };

const chat = chatOf(chatParts, {
	...openAiOnly,
	...unchecked('audio modalities prediction verbosity web_search_options'),
});
const groqChat = chatOf(partsWithoutFiles, {
	reasoning_effort: among('none', 'default', 'low', 'medium', 'high'),
	n: among(1),
	...unchecked('include_reasoning reasoning_format search_settings documents citation_options'),
});
const dashScopeChat = chatOf(
	partsWithoutFiles,
	unchecked('enable_thinking thinking_budget enable_search top_k'),
);

const embeddings = object({
	'model!': string,
	'input!': stringOr(list(string, 1)),
	dimensions: integer(1),
	encoding_format: among('float', 'base64'),
	user: string,
});

const line = object({
	'custom_id!': matching(/./s),
	'method!': among('POST'),
	'url!': string,
	'body!': anyObject,
});

const createBatch = object({
	'input_file_id!': string,
	'endpoint!': string,
	'completion_window!': string,
	metadata,
	output_expires_after: object({ 'anchor!': among('created_at'), 'seconds!': anything }),
});

function check(shape, value) {
	const problem = shape(value);
	if (!problem) return;
	const param = problem.path.join('.').replace(/\.(\d+)/g, '[$1]');
	const [code, message] = {
		unknown: ['unknown_parameter', `Unknown parameter: '${param}'.`],
		missing: ['missing_required_parameter', `Missing required parameter: '${param}'.`],
		invalid: ['invalid_value', `Invalid value for '${param}': expected ${problem.expected}.`],
	}[problem.kind];
	refuse(400, message, { code, param });
}

module.exports = { check, responses, chat, groqChat, dashScopeChat, embeddings, line, createBatch };
