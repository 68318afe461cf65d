import { z } from 'zod/v4';

import type { Attachment, JsonValue, OutputDirective, RawResultItem } from '../../contract';
import { USE_OUTPUT, USE_PROMPT } from '../codec/merge-params';
import { conversation, worthCaching, type RequestCodec } from '../codec/request-codec';
import {
	answered,
	count,
	errored,
	lineId,
	optionalText,
	toItem,
	toUsage,
	unanswered,
	unreadable,
	type Outcome,
} from '../codec/result-item';
import { toAnthropicSchema } from '../schema';

/** Within every current model's limit, and under the 21,333 past which a call should stream. */
export const DEFAULT_MAX_TOKENS = 16_000;

/**
 * The five-minute cache pays from a hit rate of 22%, below the 30% that Anthropic gives as the
 * worst in a batch. The one-hour cache needs 53%, so it could raise the bill.
 */
const CACHE_CONTROL = { type: 'ephemeral' };

const attachmentPart = (attachment: Attachment) => ({
	type: attachment.kind === 'image' ? 'image' : 'document',
	source:
		'url' in attachment
			? { type: 'url', url: attachment.url }
			: { type: 'base64', media_type: attachment.mimeType, data: attachment.base64 },
});

export const messagesCodec: RequestCodec = {
	promptField: 'messages',
	reserved: { system: USE_PROMPT, 'output_config.format': USE_OUTPUT, output_format: USE_OUTPUT },
	maxTemperature: 1,
	efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
	directive: (output): OutputDirective =>
		output.kind === 'json'
			? {
					output_config: {
						format: { type: 'json_schema', schema: toAnthropicSchema(output.schema) },
					},
				}
			: {},
	settings: (request) => ({
		model: request.model,
		max_tokens: request.maxTokens ?? DEFAULT_MAX_TOKENS,
		system: worthCaching(request)
			? [{ type: 'text', text: request.systemPrompt, cache_control: CACHE_CONTROL }]
			: request.systemPrompt || undefined,
		temperature: request.temperature,
		output_config: request.reasoningEffort ? { effort: request.reasoningEffort } : undefined,
	}),
	prompt: (request) => conversation(request, attachmentPart),
};

const messageSchema = z.object({
	model: optionalText,
	content: z.array(
		z.object({ type: z.string(), text: optionalText, input: z.custom<JsonValue>().optional() }),
	),
	stop_reason: optionalText,
	stop_details: z.object({ explanation: optionalText }).nullish(),
	usage: z
		.object({
			input_tokens: count,
			output_tokens: count,
			cache_read_input_tokens: count.optional(),
			cache_creation_input_tokens: count.optional(),
		})
		.nullish(),
});

const FINISH_REASONS = new Map([
	['end_turn', 'stop'],
	['stop_sequence', 'stop'],
	['max_tokens', 'length'],
	['model_context_window_exceeded', 'length'],
]);

export function readMessage(body: unknown): Outcome {
	const message = messageSchema.safeParse(body).data;
	if (!message) return answered({});
	const { content, stop_reason: reason, usage } = message;

	// Text before a server tool's result is a remark. Citations split the answer into several blocks.
	let text = '';
	for (const block of content) {
		if (block.type === 'text') text += block.text ?? '';
		else if (block.type.endsWith('tool_result')) text = '';
	}
	const toolCall =
		reason === 'tool_use' ? content.findLast(({ type }) => type === 'tool_use') : null;
	const read = usage?.cache_read_input_tokens ?? 0;
	const written = usage?.cache_creation_input_tokens ?? 0;
	return answered(
		{ text, other: toolCall?.input, detail: message.stop_details?.explanation },
		reason && (FINISH_REASONS.get(reason) ?? reason),
		message.model,
		usage && toUsage(usage.input_tokens + read + written, usage.output_tokens, read, written),
	);
}

const lineSchema = z.object({
	custom_id: lineId,
	result: z
		.object({ type: z.string(), message: z.unknown(), error: z.unknown() })
		.nullish()
		.catch(null),
});

export function readResultLine(value: unknown): RawResultItem {
	const { custom_id: id, result } = lineSchema.safeParse(value).data ?? {};
	if (!result) return toItem(id, unreadable());
	if (result.type === 'succeeded') return toItem(id, readMessage(result.message));
	if (result.type === 'expired') return toItem(id, unanswered('expired'));
	if (result.type === 'canceled') return toItem(id, unanswered('cancelled'));
	return toItem(id, errored(result.error, `The request ended as '${result.type}'`));
}
