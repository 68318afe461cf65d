import { LlmBatchInputError, type JsonObject } from '../../contract';
import { fieldsOf, isObject, textOf } from '../../output/json';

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

const ANSWER_COUNTS = ['n', 'best_of', 'generationConfig.candidateCount'];
const TIERS = ['service_tier', 'serviceTier', 'speed'];
const DEARER_TIER = /priority|fast|scale|performance/i;

/** These multiply the bill, and neither an estimate nor a budget would show it. */
function checkSurcharges(params: JsonObject): void {
	const valueAt = (path: string) =>
		path.split('.').reduce<unknown>((value, key) => fieldsOf(value)[key], params);
	const count = ANSWER_COUNTS.find((path) => Number(valueAt(path)) > 1);
	if (count) {
		throw new LlmBatchInputError(
			`The request parameters cannot set '${count}' above 1: every answer is billed, and only one is used`,
			'Remove it. For several answers to one prompt, repeat the row.',
		);
	}
	const tier = TIERS.find((path) => DEARER_TIER.test(textOf(valueAt(path)) ?? ''));
	if (tier) {
		throw new LlmBatchInputError(
			`The request parameters cannot set '${tier}' to a tier that costs more than the listed price`,
			'Remove it.',
		);
	}
}

export function checkParams(params: JsonObject, reserved: ReservedParams): void {
	checkSurcharges(params);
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
