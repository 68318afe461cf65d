import { LlmBatchInputError, type JsonValue } from '../contract';
import { parseLenientJson } from './parse-lenient-json';

const MAX_CHARACTERS = 200_000;

/** Reads a field that holds JSON text or a parsed value, and returns a plain copy. */
export function readJson(input: unknown, field: string): JsonValue {
	if (input === undefined || (typeof input === 'string' && input.trim() === '')) {
		throw new LlmBatchInputError(
			`'${field}' is empty`,
			'Fill it in, or choose another output type',
		);
	}
	const text = typeof input === 'string' ? input : toJsonText(input, field);
	if (text.length > MAX_CHARACTERS) {
		throw new LlmBatchInputError(
			`'${field}' has ${text.length} characters, and the limit is ${MAX_CHARACTERS}`,
			'Shorten it: it is sent, and paid for, with every row',
		);
	}
	return parseLenientJson(text, field);
}

function toJsonText(value: unknown, field: string): string {
	try {
		return JSON.stringify(value) ?? '';
	} catch (error) {
		throw new LlmBatchInputError(
			`'${field}' is not valid JSON: ${(error as Error).message}`,
			'Give plain JSON, as text or as an object',
		);
	}
}
