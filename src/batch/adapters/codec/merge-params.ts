import { LlmBatchInputError, type JsonObject } from '../../contract';
import { isObject } from '../../output/json';

/** Dotted paths in a body that `params` may not set, each with what to do instead. */
export type ReservedParams = Readonly<Record<string, string>>;

export const USE_PROMPT = 'Use the prompt or the system prompt instead.';
export const USE_CAP = 'Use the max tokens option instead.';
export const USE_OUTPUT = 'Use the output type instead.';
export const WHOLE_ANSWERS = 'Remove it: a batch returns whole answers.';

/** Every vendor's spelling is refused everywhere, so that a pasted body fails now and not in hours. */
const ALWAYS_RESERVED: ReservedParams = {
	model: 'Use the model setting instead.',
	messages: USE_PROMPT,
	input: USE_PROMPT,
	max_tokens: USE_CAP,
	max_completion_tokens: USE_CAP,
	max_output_tokens: USE_CAP,
	response_format: USE_OUTPUT,
	stream: WHOLE_ANSWERS,
};

export function checkParams(params: JsonObject, reserved: ReservedParams): void {
	for (const [path, remedy] of Object.entries({ ...ALWAYS_RESERVED, ...reserved })) {
		const [key = '', nestedKey] = path.split('.');
		const value = params[key];
		if (value === undefined) continue;
		if (nestedKey !== undefined && isObject(value) && value[nestedKey] === undefined) continue;
		throw new LlmBatchInputError(
			`The request parameters cannot ${nestedKey && !isObject(value) ? `replace '${key}'` : `set '${path}'`}`,
			remedy,
		);
	}
}

/** Objects are merged at every depth; any other value of `extra` wins. */
export function mergeDeep(base: Record<string, unknown>, extra: JsonObject) {
	const merged = { ...base };
	for (const [key, value] of Object.entries(extra)) {
		const current = merged[key];
		merged[key] = isObject(current) && isObject(value) ? mergeDeep(current, value) : value;
	}
	return merged;
}
