import { isObject, parseJson } from '../../output/json';

/** What a vendor says is wrong, whichever envelope it came in. */
export interface ErrorInfo {
	message: string;
	/** Its codes and types, joined by spaces. */
	codes: string;
}

const MAX_DEPTH = 6;

export function readErrorInfo(value: unknown, depth = 0): ErrorInfo {
	if (depth > MAX_DEPTH) return { message: '', codes: '' };
	if (typeof value === 'string') {
		const parsed = value.startsWith('{') ? parseJson(value) : undefined;
		return parsed ? readErrorInfo(parsed, depth + 1) : { message: value.trim(), codes: '' };
	}
	if (Array.isArray(value)) {
		const first = value.slice(0, 3).map((entry) => readErrorInfo(entry, depth + 1));
		return {
			message: first.map(({ message }) => message).join('; '),
			codes: first.map(({ codes }) => codes).join(' '),
		};
	}
	if (!isObject(value)) return { message: '', codes: '' };

	const { error, errors, message, detail, msg, data, loc, line } = value;
	const nested = typeof error === 'string' ? message || error : error;
	const inner = readErrorInfo(nested || errors || message || detail || msg || data, depth + 1);
	const codes = [value.code, value.type, value.status, inner.codes].filter(
		(code) => typeof code === 'string' || typeof code === 'number',
	);
	// Validation replies name the field or line apart from the message.
	let place = '';
	if (Array.isArray(loc)) place = `${loc.filter((part) => typeof part === 'string').join('.')}: `;
	else if (typeof line === 'number') place = `Line ${line}: `;
	return { message: place + inner.message, codes: codes.join(' ').trim() };
}

/** "Check your plan and billing details" is not enough: Gemini says so of a full queue. */
export const isBilling = ({ message, codes }: ErrorInfo) =>
	/insufficient_quota|billing_|arrearage|budget_exceeded/i.test(codes) ||
	/credit balance|credits are depleted|insufficient (credit|balance|funds)|spend(ing)? (limit|cap)|API usage limits|billing hard limit|enable billing/i.test(
		message,
	);

export const isQueueLimit = ({ message, codes }: ErrorInfo) =>
	/(token|request)_limit_exceeded/.test(codes) || /enqueued tokens?/i.test(message);

const MULTIPLIERS: Record<string, number> = { K: 1e3, M: 1e6, B: 1e9 };

/** The queue's size is only ever given in prose: "Limit: 2,000,000", "limit of 90K". */
export function statedTokenLimit({ message }: ErrorInfo): number | undefined {
	const match = /[Ll]imit(?::| of| is)? (\d[\d,]*(?:\.\d+)?) ?([KMB]\b)?/.exec(message);
	if (!match?.[1] || !/token/i.test(message)) return undefined;
	return Math.round(Number(match[1].replaceAll(',', '')) * (MULTIPLIERS[match[2] ?? ''] ?? 1));
}
