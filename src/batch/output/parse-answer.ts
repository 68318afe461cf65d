import type { JsonValue } from '../contract';
import { isObject } from './json';
import { storableText } from './storable-text';

/** The answer has a number that would reach the row as another one. */
export class InexactNumberError extends Error {
	constructor(written: string) {
		super(
			`The answer has the number ${written.slice(0, 40)}, which cannot be kept exactly. Make that field a string.`,
		);
	}
}

/** Text without any of these holds no long number, huge exponent, NUL or half emoji. */
const NEEDS_CARE = /\d[\d.]{15}|\d[eE][+-]?\d{3}|\\u(?:0000|[dD][89a-fA-F])/;

/** Undefined for text that is not JSON. Throws an `InexactNumberError`. */
export function parseAnswer(text: string): JsonValue | undefined {
	try {
		return JSON.parse(text, NEEDS_CARE.test(text) ? keepFaithful : undefined) as JsonValue;
	} catch (error) {
		if (error instanceof InexactNumberError || (error as Error).name !== 'SyntaxError') throw error;
		return undefined;
	}
}

/** The same care for an answer that an adapter has already parsed. */
export const copyAnswer = (value: JsonValue) =>
	JSON.parse(JSON.stringify(value, keepFaithful)) as JsonValue;

function keepFaithful(_key: string, value: unknown, context?: { source?: string }): unknown {
	if (typeof value === 'string') return storableText(value);
	if (typeof value === 'number') {
		const written = context?.source ?? String(value);
		if (isAltered(value, written)) throw new InexactNumberError(written);
	}
	if (!isObject(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([key, own]) => [storableText(key), own]));
}

/** Losing the far decimals of a fraction is ordinary rounding, and does not count. */
function isAltered(value: number, written: string): boolean {
	if (!Number.isFinite(value)) return true;
	if (value !== 0 && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
	return significantDigits(written) !== significantDigits(String(value));
}

const significantDigits = (number: string) =>
	/[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ''))?.[0];
