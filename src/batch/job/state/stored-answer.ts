import { toUsage, type JsonValue } from '../../contract';
import type { RowAnswer } from './outcome';

/** A list and not an object: field names would be over half of what is written and read back. */
export type StoredAnswer = [
	requestId: number,
	customId: string | null,
	output: JsonValue,
	error: string | null,
	rawOutput: string | null,
	model: string | null,
	finishReason: string | null,
	costUsd: number | null,
	tokens: [input: number, output: number, cached: number, cacheWrite: number] | null,
];

export function packAnswer(requestId: number, answer: RowAnswer): StoredAnswer {
	const { usage } = answer;
	return [
		requestId,
		answer.customId,
		answer.output,
		answer.error,
		answer.rawOutput,
		answer.model,
		answer.finishReason,
		answer.costUsd,
		usage && [
			usage.inputTokens,
			usage.outputTokens,
			usage.cachedInputTokens ?? 0,
			usage.cacheWriteTokens ?? 0,
		],
	];
}

/** A stored chunk's answers by request. */
export const parseAnswers = (body: string) =>
	new Map((JSON.parse(body) as StoredAnswer[]).map((answer) => [answer[0], answer]));

export function unpackAnswer(stored: StoredAnswer): RowAnswer {
	const [, customId, output, error, rawOutput, model, finishReason, costUsd, tokens] = stored;
	const usage = tokens && toUsage(...tokens);
	return { customId, output, error, rawOutput, model, usage, finishReason, costUsd };
}
