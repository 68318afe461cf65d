import type { JsonValue, RawResultItem, RequestError, Usage } from '../../contract';
import { textOf } from '../../output/json';
import { isBilling, readErrorInfo } from '../http/error-info';

/** What a reply holds. It is the `raw` of an item. */
export interface ReplyContent {
	text?: string | null;
	/** The reply itself says that its text is JSON. */
	isJson?: boolean;
	embedding?: JsonValue;
	/** The body of an endpoint, or the tool call, that only a batch made elsewhere asks for. */
	other?: JsonValue;
	detail?: string | null;
}

export function unanswered(
	providerStatus: 'errored' | 'expired' | 'cancelled',
	error: RequestError | null = null,
): RawResultItem {
	return { ...answered({}), providerStatus, error, raw: null };
}

export function answered(
	raw: ReplyContent,
	finishReason: string | null = null,
	model: string | null = null,
	usage: Usage | null = null,
): RawResultItem {
	return {
		customId: null,
		index: null,
		providerStatus: 'success',
		model,
		usage,
		finishReason,
		error: null,
		raw,
	};
}

const TRANSIENT_CODES =
	/time_?out|rate_?limit|server_error|api_error|internal|overloaded|unavailable|\b(408|429|5\d\d)\b/i;

/** Without `isTransient`, the error's own codes say whether it may pass next time. */
export function errored(error: unknown, fallback: string, isTransient?: boolean): RawResultItem {
	const info = readErrorInfo(error);
	return unanswered('errored', {
		message: info.message || info.codes || fallback,
		retryable: (isTransient ?? TRANSIENT_CODES.test(info.codes)) && !isBilling(info),
	});
}

export const unreadable = (message = 'The result line cannot be read') =>
	unanswered('errored', { message, retryable: false });

const TRAILING_NUMBER = /(?<!\d)\d{1,15}$/;

export function setCustomId(item: RawResultItem, id: unknown): void {
	item.customId = (typeof id === 'number' ? String(id) : textOf(id)) || null;
	const digits = item.customId ? TRAILING_NUMBER.exec(item.customId) : null;
	item.index = digits && Number(digits[0]);
}
