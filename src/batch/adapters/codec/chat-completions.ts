import { z } from 'zod/v4';

import type { Attachment, JsonSchema, JsonValue } from '../../contract';
import { conversation, type RequestCodec } from './request-codec';
import { answered, count, optionalText, toUsage, type Outcome } from './result-item';

export interface ChatDialect extends Partial<Pick<RequestCodec, 'efforts' | 'maxTemperature'>> {
	capField(model: string): 'max_tokens' | 'max_completion_tokens';
	adaptSchema(schema: JsonSchema): { schema: JsonSchema; strict: boolean };
	attachmentPart(this: void, attachment: Attachment): object;
}

export function chatCodec(dialect: ChatDialect): RequestCodec {
	return {
		promptField: 'messages',
		reserved: {},
		efforts: dialect.efforts,
		maxTemperature: dialect.maxTemperature ?? 2,
		directive(output): ReturnType<RequestCodec['directive']> {
			if (output.kind !== 'json') return {};
			const format = { name: 'output', ...dialect.adaptSchema(output.schema) };
			return { response_format: { type: 'json_schema', json_schema: format } };
		},
		settings: ({ model, maxTokens, temperature, reasoningEffort }) => ({
			model,
			[dialect.capField(model)]: maxTokens,
			temperature,
			reasoning_effort: reasoningEffort || undefined,
		}),
		prompt(request) {
			const messages = conversation(request, dialect.attachmentPart);
			if (request.systemPrompt) messages.unshift({ role: 'system', content: request.systemPrompt });
			return messages;
		},
	};
}

export const cacheDetailsSchema = z
	.object({ cached_tokens: count.optional(), cache_write_tokens: count.optional() })
	.nullish();

const chatSchema = z.object({
	model: optionalText,
	choices: z.array(
		z.object({
			finish_reason: optionalText,
			// The older completions endpoint has `text` in place of a message.
			text: optionalText,
			message: z
				.object({
					content: z
						.union([z.string(), z.array(z.object({ type: z.string(), text: optionalText }))])
						.nullish(),
					refusal: optionalText,
					tool_calls: z.custom<JsonValue>().optional(),
				})
				.nullish(),
		}),
	),
	usage: z
		.object({
			prompt_tokens: count,
			completion_tokens: count,
			prompt_tokens_details: cacheDetailsSchema,
		})
		.nullish(),
});

const FINISH_REASONS = new Map([
	['model_length', 'length'],
	['max_tokens', 'length'],
	['eos', 'stop'],
	['end_turn', 'stop'],
	['stop_sequence', 'stop'],
]);

export function readChatCompletion(body: unknown): Outcome | undefined {
	const reply = chatSchema.safeParse(body).data;
	if (!reply) return undefined;
	const { usage } = reply;
	const choice = reply.choices[0];
	const { content = choice?.text, refusal, tool_calls: toolCalls } = choice?.message ?? {};
	const text = Array.isArray(content)
		? content.map((part) => (part.type === 'text' ? part.text : '')).join('')
		: (content ?? null);
	const reason = choice?.finish_reason || null;
	return answered(
		{
			text,
			detail: refusal,
			other: Array.isArray(toolCalls) && toolCalls.length > 0 ? toolCalls : undefined,
		},
		refusal ? 'refusal' : reason && (FINISH_REASONS.get(reason) ?? reason),
		reply.model,
		usage &&
			toUsage(
				usage.prompt_tokens,
				usage.completion_tokens,
				usage.prompt_tokens_details?.cached_tokens,
				usage.prompt_tokens_details?.cache_write_tokens,
			),
	);
}
