import JSON5 from 'json5';

import { LlmBatchInputError, type JsonValue } from '../contract';

const MAX_NESTING = 64;

/** A comment, or text in quotes. Text ends with its line even if the quote is never closed. */
const COMMENT_OR_TEXT = /\/\/.*|\/\*[^]*?(?:\*\/|$)|(["'])(?:\\[^]|(?!\1)[^\\\n])*\1?/g;

/**
 * Reads JSON as people write it: with comments, trailing commas, single quotes, unquoted names or
 * invisible spaces. `field` is the label that errors name.
 */
export function parseLenientJson(text: string, field: string): JsonValue {
	const refuse = (fault: string, remedy: string) =>
		new LlmBatchInputError(`'${field}' ${fault}`, remedy);

	let value: JsonValue;
	try {
		value = JSON5.parse<JsonValue>(text);
	} catch (error) {
		const { message, lineNumber, columnNumber } = error as ParseError;
		const line = text.split('\n')[lineNumber - 1] ?? '';
		const excerpt = line.slice(Math.max(0, columnNumber - 30), columnNumber + 10).trim();
		const fault = message.replace(/^JSON5: | at \d+:\d+$/g, '');
		throw refuse(
			`is not valid JSON: ${fault} in line ${lineNumber}${excerpt && `, near ${excerpt}`}`,
			remedyFor(text, fault),
		);
	}

	// The library would read the pattern "\d+" as "d+".
	const escape = findUnknownEscape(text);
	if (escape) {
		throw refuse(`is not valid JSON: it has ${escape}`, `Double the backslash: \\${escape}`);
	}

	const check = (part: JsonValue, level: number): void => {
		if (typeof part === 'number' && !Number.isFinite(part)) {
			throw refuse(`is not valid JSON: it has the number ${part}`, 'Write an ordinary number');
		}
		if (typeof part !== 'object' || part === null) return;
		if (level === MAX_NESTING) {
			throw refuse(`is nested more than ${MAX_NESTING} levels deep`, 'Make it flatter');
		}
		for (const child of Object.values(part)) check(child, level + 1);
	};
	check(value, 0);
	return value;
}

type ParseError = SyntaxError & { lineNumber: number; columnNumber: number };

function findUnknownEscape(text: string): string | undefined {
	if (!text.includes('\\')) return undefined;
	return [...text.matchAll(COMMENT_OR_TEXT)]
		.flatMap(([token, quote]) => (quote && token.match(/\\[^]/g)) || [])
		.find((escape) => !/["'\\/bfnrtu\r\n]/.test(escape[1]!));
}

function remedyFor(text: string, fault: string): string {
	if (fault.includes("'\\n'") || fault.includes("'\\r'")) {
		return 'Close the quotes on that line, or write the line break as \\n';
	}
	if (/[“”„‘’]/.test(fault)) return 'Use straight quotes (") in place of curly ones';
	if (fault.includes('`')) return 'Remove the backticks (`) and keep only the JSON';

	const structure = text.replace(COMMENT_OR_TEXT, '');
	if (structure.includes('{{')) {
		return 'Remove the doubled brace. If {{ }} is an expression, switch the field from Fixed to Expression';
	}
	for (const [open, close] of ['{}', '[]']) {
		const unclosed = structure.split(open!).length - structure.split(close!).length;
		if (unclosed > 0) return `Add the missing ${close}: a ${open} is never closed`;
		if (unclosed < 0) return `Add the missing ${open}, or remove the ${close} that closes nothing`;
	}
	return 'Look there for a missing comma or colon, or for text that is not in quotes';
}
