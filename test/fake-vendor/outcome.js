const { answerFor, countTokens, embeddingFor } = require('./answers');
const { ApiError } = require('./api-error');
const { valueFor } = require('./value-for');

const REASONING_TOKENS = 16;
const UNBILLED = new Set(['error', 'statusZero', 'omit']);

function defaultAnswer({ prompt, schema, jsonMode, maxTokens }) {
	let text;
	if (schema) text = JSON.stringify(valueFor(schema, prompt));
	else text = jsonMode ? JSON.stringify({ answer: answerFor(prompt) }) : answerFor(prompt);
	return countTokens(text) > (maxTokens ?? Infinity)
		? { kind: 'cutOff', text: text.slice(0, maxTokens * 4).toWellFormed() }
		: { kind: 'text', text };
}

const wording = (given, fallback) => (typeof given === 'string' ? given : fallback);

function interpret(request, script) {
	if (script.error) {
		const { status = 500, message = 'The request could not be served.', code } = script.error;
		return { kind: 'error', error: new ApiError(status, message, { code }) };
	}
	if (script.statusZero) return { kind: 'statusZero' };
	if (script.omit) return { kind: 'omit' };
	if (request.embedding) return { kind: 'embedding', text: '' };
	if (script.refusal)
		return { kind: 'refusal', text: wording(script.refusal, 'I cannot help with that.') };
	if (script.filtered) return { kind: 'filtered', text: '' };
	if (script.paused)
		return { kind: 'paused', text: wording(script.paused, 'Let me look that up.') };
	if (script.cutOff !== undefined) return { kind: 'cutOff', text: wording(script.cutOff, '') };
	if (script.json !== undefined) return { kind: 'text', text: JSON.stringify(script.json) };
	if (script.text !== undefined) return { kind: 'text', text: script.text };
	return defaultAnswer(request);
}

/** What becomes of a request, given what the test's `answer` returned for it. */
function decideOutcome(request, script = {}) {
	if (request.rejection)
		return { kind: 'error', error: request.rejection, billed: false, hasLine: true };
	const outcome = interpret(request, script);
	outcome.billed = !UNBILLED.has(outcome.kind);
	outcome.script = script;
	outcome.hasLine = outcome.kind !== 'omit' && !script.lost;
	return outcome;
}

function usageOf(request) {
	const { text, script } = request.outcome;
	const visible = countTokens(text);
	const room = Math.max(0, (request.maxTokens ?? Infinity) - visible);
	const reasoning = request.thinks ? Math.min(REASONING_TOKENS, room) : 0;
	const usage = {
		input: request.inputTokens,
		output: visible + reasoning,
		reasoning,
		cached: 0,
		cacheWrite: 0,
	};
	if (script.usage?.output !== undefined) usage.reasoning = 0;
	return Object.assign(usage, script.usage);
}

/** Vectors are made when they are sent, since a large batch of them would not fit in memory. */
const vectorOf = (request, input = request.prompt) =>
	request.outcome.script.embedding ?? embeddingFor(input, request.dimensions);

module.exports = { decideOutcome, usageOf, vectorOf };
