import type {
	AbsentReason,
	ExtractedOutput,
	JsonValue,
	OutputSpec,
	RawResultItem,
	Usage,
} from '../../contract';
import { isBilling, readComplaint } from '../http/vendor-complaint';

/** What a reply holds. It is the `raw` of an item. */
export interface Answer {
	text?: string | null;
	/** The reply itself says that its text is JSON. */
	isJson?: boolean;
	embedding?: JsonValue;
	/** The body of an endpoint, or the tool call, that only a batch made elsewhere asks for. */
	other?: JsonValue;
	detail?: string | null;
}

/** An item before it is given its id. */
export type Outcome = Omit<RawResultItem, 'customId' | 'index'>;

export function answered(
	answer: Answer,
	finishReason: string | null = null,
	model: string | null = null,
	usage: Usage | null = null,
): Outcome {
	return { providerStatus: 'success', model, usage, finishReason, error: null, raw: answer };
}

export function unanswered(
	providerStatus: Exclude<Outcome['providerStatus'], 'success'>,
	error: Outcome['error'] = null,
): Outcome {
	return { providerStatus, model: null, usage: null, finishReason: null, error, raw: null };
}

const PASSING_CODES =
	/time_?out|rate_?limit|server_error|api_error|internal|overloaded|unavailable|\b(408|429|5\d\d)\b/i;

/** Without `passing`, the error's own codes say whether it may pass next time. */
export function errored(error: unknown, fallback: string, passing?: boolean): Outcome {
	const complaint = readComplaint(error);
	return unanswered('errored', {
		message: complaint.message || complaint.codes || fallback,
		retryable: (passing ?? PASSING_CODES.test(complaint.codes)) && !isBilling(complaint),
	});
}

export const unreadable = (message = 'The result line cannot be read') =>
	unanswered('errored', { message, retryable: false });

const TRAILING_NUMBER = /(?<!\d)\d{1,15}$/;

export function toItem(id: string | null | undefined, outcome: Outcome): RawResultItem {
	const digits = id ? TRAILING_NUMBER.exec(id) : null;
	return {
		customId: id || null,
		index: digits && Number(digits[0]),
		providerStatus: outcome.providerStatus,
		model: outcome.model,
		usage: outcome.usage,
		finishReason: outcome.finishReason,
		error: outcome.error,
		raw: outcome.raw,
	};
}

const ABSENT_REASONS = new Map<string, AbsentReason>([
	['length', 'cut_off'],
	['refusal', 'refused'],
	['content_filter', 'refused'],
	['pause_turn', 'paused'],
]);

function absent(
	reason: AbsentReason,
	{ text, detail }: Answer,
	fallback?: string,
): ExtractedOutput {
	const explanation = detail || fallback;
	return {
		kind: 'absent',
		reason,
		text: text || null,
		...(explanation && { detail: explanation }),
	};
}

export function extractOutput(item: RawResultItem, output?: OutputSpec): ExtractedOutput {
	const answer = item.raw as Answer | null;
	if (!answer) return absent('unusable', {}, item.error?.message);

	const finishReason = item.finishReason ?? 'stop';
	const reason = ABSENT_REASONS.get(finishReason);
	if (reason) return absent(reason, answer);
	if (!output && answer.other !== undefined) return { kind: 'json_value', value: answer.other };
	if (finishReason !== 'stop') {
		return absent('unusable', answer, `The model stopped with '${finishReason}'`);
	}

	const { text, embedding } = answer;
	const wantsEmbedding = output ? output.kind === 'embedding' : embedding !== undefined;
	if (wantsEmbedding && embedding !== undefined) return { kind: 'json_value', value: embedding };
	if (wantsEmbedding || text === undefined) {
		return absent('unusable', answer, 'The reply is not of the kind that was asked for');
	}
	if (!text?.trim()) return absent('empty', answer);
	return { kind: (output ? output.kind === 'json' : answer.isJson) ? 'json_text' : 'text', text };
}
