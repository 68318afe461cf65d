import { LlmBatchInputError, type JsonValue } from '../contract';

const MAX_CHARACTERS = 200_000;
const MAX_NESTING = 64;

/** Reads a field that holds JSON text or a parsed value, and returns a plain copy. */
export function readJson(input: unknown, field: string): JsonValue {
	if (input === undefined || (typeof input === 'string' && input.trim() === '')) {
		throw new LlmBatchInputError(
			`'${field}' is empty`,
			'Fill it in, or choose another output type',
		);
	}
	const text = typeof input === 'string' ? input : asJson(field, () => JSON.stringify(input) ?? '');
	if (text.length > MAX_CHARACTERS) {
		throw new LlmBatchInputError(
			`'${field}' has ${text.length} characters, and the limit is ${MAX_CHARACTERS}`,
			'Shorten it: it is sent, and paid for, with every row',
		);
	}
	const value = asJson(field, () => JSON.parse(text) as JsonValue);
	if (nestsDeeperThan(value, MAX_NESTING)) {
		throw new LlmBatchInputError(
			`'${field}' is nested more than ${MAX_NESTING} levels deep`,
			'Ask for a flatter answer',
		);
	}
	return value;
}

function asJson<Result>(field: string, convert: () => Result): Result {
	try {
		return convert();
	} catch (error) {
		throw new LlmBatchInputError(
			`'${field}' is not valid JSON: ${(error as Error).message}`,
			'Put names and text in double quotes, and remove comments and trailing commas',
		);
	}
}

function nestsDeeperThan(value: JsonValue, levels: number): boolean {
	if (typeof value !== 'object' || value === null) return false;
	return levels === 0 || Object.values(value).some((child) => nestsDeeperThan(child, levels - 1));
}
