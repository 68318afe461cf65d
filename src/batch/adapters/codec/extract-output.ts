import type { AbsentReason, ExtractedOutput, OutputSpec, RawResultItem } from '../../contract';
import type { ReplyContent } from './result-item';

const ABSENT_REASONS = new Map<string, AbsentReason>([
	['length', 'cut_off'],
	['refusal', 'refused'],
	['content_filter', 'refused'],
	['pause_turn', 'paused'],
]);

function absent(
	reason: AbsentReason,
	{ text, detail }: ReplyContent,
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
	const content = item.raw as ReplyContent | null;
	if (!content) return absent('unusable', {}, item.error?.message);

	const finishReason = item.finishReason ?? 'stop';
	const reason = ABSENT_REASONS.get(finishReason);
	if (reason) return absent(reason, content);
	if (!output && content.other !== undefined) return { kind: 'json_value', value: content.other };
	if (finishReason !== 'stop') {
		return absent('unusable', content, `The model stopped with '${finishReason}'`);
	}

	const { text, embedding } = content;
	const wantsEmbedding = output ? output.kind === 'embedding' : embedding !== undefined;
	if (wantsEmbedding && embedding !== undefined) return { kind: 'json_value', value: embedding };
	if (wantsEmbedding || text === undefined) {
		return absent('unusable', content, 'The reply is not of the kind that was asked for');
	}
	if (!text?.trim()) return absent('empty', content);
	return { kind: (output ? output.kind === 'json' : content.isJson) ? 'json_text' : 'text', text };
}
