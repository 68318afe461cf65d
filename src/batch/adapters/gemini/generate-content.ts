import { z } from 'zod/v4';

import type { Attachment, JsonObject, OutputDirective, RawResultItem } from '../../contract';
import { dimensionsDirective } from '../codec/embeddings';
import { USE_CAP, USE_OUTPUT, USE_PROMPT } from '../codec/merge-params';
import { userParts, type RequestCodec, type RequestSettings } from '../codec/request-codec';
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
	vector,
	type Outcome,
} from '../codec/result-item';
import { isObject } from '../json';
import { toGeminiSchema } from '../schema';

/** Gemini 2 takes a budget in tokens, and later models a level. */
const THINKING_BUDGETS: Record<string, number> = {
	none: 0,
	minimal: 512,
	low: 1024,
	medium: 8192,
	high: 24_576,
};

function thinkingConfig({ model, reasoningEffort: effort }: RequestSettings) {
	if (!effort) return undefined;
	return effort === 'none' || model.startsWith('gemini-2')
		? { thinkingBudget: THINKING_BUDGETS[effort] }
		: { thinkingLevel: effort.toUpperCase() };
}

/** Gemini also takes snake_case. Deeper keys can be the user's own names, so they stay as they are. */
function toCamelCase(params: JsonObject): JsonObject {
	const entries = Object.entries(params).map(([key, value]) => {
		const name = key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
		const merged = name === 'generationConfig' || name === 'thinkingConfig';
		return [name, merged && isObject(value) ? toCamelCase(value) : value] as const;
	});
	return Object.fromEntries(entries);
}

const textPart = (text: string) => ({ text });
const attachmentPart = (attachment: Attachment) =>
	'url' in attachment
		? { fileData: { fileUri: attachment.url } }
		: { inlineData: { mimeType: attachment.mimeType, data: attachment.base64 } };

export const generateCodec: RequestCodec = {
	promptField: 'contents',
	reserved: {
		contents: USE_PROMPT,
		systemInstruction: USE_PROMPT,
		'generationConfig.maxOutputTokens': USE_CAP,
		'generationConfig.responseMimeType': USE_OUTPUT,
		'generationConfig.responseSchema': USE_OUTPUT,
		'generationConfig.responseJsonSchema': USE_OUTPUT,
		'generationConfig.responseFormat': USE_OUTPUT,
	},
	maxTemperature: 2,
	efforts: Object.keys(THINKING_BUDGETS),
	normalizeParams: toCamelCase,
	directive: (output): OutputDirective =>
		output.kind === 'json'
			? {
					generationConfig: {
						responseMimeType: 'application/json',
						responseJsonSchema: toGeminiSchema(output.schema),
					},
				}
			: {},
	settings(request) {
		const { systemPrompt, maxTokens, temperature } = request;
		const config = {
			maxOutputTokens: maxTokens,
			temperature,
			thinkingConfig: thinkingConfig(request),
		};
		return {
			systemInstruction: systemPrompt ? { parts: [textPart(systemPrompt)] } : undefined,
			generationConfig: Object.values(config).some((value) => value !== undefined)
				? config
				: undefined,
		};
	},
	prompt: (request) => [
		...(request.turns ?? []).map(({ role, content }) => ({
			role: role === 'assistant' ? 'model' : 'user',
			parts: [textPart(content)],
		})),
		{ role: 'user', parts: userParts(request, attachmentPart, textPart) },
	],
};

export const embedCodec: RequestCodec = {
	promptField: 'content',
	reserved: { content: USE_PROMPT, outputDimensionality: USE_OUTPUT },
	normalizeParams: toCamelCase,
	directive: dimensionsDirective('outputDimensionality'),
	settings: () => ({}),
	prompt: ({ prompt }) => ({ parts: [textPart(prompt)] }),
};

const partSchema = z.object({
	text: optionalText,
	thought: z.boolean().nullish(),
	codeExecutionResult: z.unknown(),
	toolResponse: z.unknown(),
	functionCall: z.unknown(),
	inlineData: z.unknown(),
});

const responseSchema = z.object({
	modelVersion: optionalText,
	candidates: z
		.array(
			z.object({
				content: z.object({ parts: z.array(partSchema).nullish() }).nullish(),
				finishReason: optionalText,
				finishMessage: optionalText,
			}),
		)
		.nullish(),
	promptFeedback: z.object({ blockReason: optionalText }).nullish(),
	embedding: z.object({ values: vector }).nullish(),
	tokenCount: count.optional(),
	usageMetadata: z
		.object({
			promptTokenCount: count.default(0),
			toolUsePromptTokenCount: count.default(0),
			cachedContentTokenCount: count.default(0),
			candidatesTokenCount: count.default(0),
			thoughtsTokenCount: count.default(0),
		})
		.nullish(),
});

const BLOCKED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII/;

function toFinishReason(reason: string | null | undefined): string | null {
	if (!reason) return null;
	if (reason === 'STOP') return 'stop';
	if (reason === 'MAX_TOKENS') return 'length';
	return BLOCKED.test(reason) ? 'content_filter' : reason;
}

export function readResponse(body: unknown): Outcome {
	const reply = responseSchema.safeParse(body).data;
	if (!reply) return answered({});
	const { modelVersion: model, usageMetadata: tokens, tokenCount } = reply;
	const usage = tokens
		? toUsage(
				tokens.promptTokenCount + tokens.toolUsePromptTokenCount,
				tokens.candidatesTokenCount + tokens.thoughtsTokenCount,
				tokens.cachedContentTokenCount,
			)
		: tokenCount === undefined
			? null
			: toUsage(tokenCount, 0);
	if (reply.embedding) return answered({ embedding: reply.embedding.values }, null, model, usage);

	const candidate = reply.candidates?.[0];
	const blockReason = reply.promptFeedback?.blockReason;
	if (blockReason)
		return answered({ text: null, detail: blockReason }, 'content_filter', model, usage);

	let text = '';
	let finishReason = toFinishReason(candidate?.finishReason);
	let other: JsonObject | undefined;
	for (const part of candidate?.content?.parts ?? []) {
		if (part.thought) continue;
		// Text before a server tool's result is a remark.
		text = part.codeExecutionResult || part.toolResponse ? '' : text + (part.text ?? '');
		if (part.functionCall || part.inlineData) other = body as JsonObject;
		if (part.functionCall && finishReason === 'stop') finishReason = 'functionCall';
	}
	const blocked = finishReason === 'content_filter' ? candidate?.finishReason : null;
	return answered(
		{ text, other, detail: candidate?.finishMessage ?? blocked },
		finishReason,
		model,
		usage,
	);
}

const lineSchema = z.object({
	key: lineId,
	response: z.unknown(),
	error: z.unknown(),
	status: z.unknown(),
});

const GRPC_CANCELLED = 1;
/** Deadline exceeded, resource exhausted, aborted, internal and unavailable. */
const GRPC_PASSING = new Set<unknown>([4, 8, 10, 13, 14]);

export function readResultLine(value: unknown): RawResultItem {
	const line = lineSchema.safeParse(value).data;
	if (!line) return toItem(null, unreadable());
	if (line.response && !line.error) return toItem(line.key, readResponse(line.response));
	const error = line.error ?? line.status;
	// With no response and no error, the request never ran.
	if (!error) return toItem(line.key, errored(null, 'Gemini gave no reply', true));
	const code = isObject(error) ? error.code : undefined;
	if (code === GRPC_CANCELLED) return toItem(line.key, unanswered('cancelled'));
	return toItem(
		line.key,
		errored(error, 'Gemini gave no reason', GRPC_PASSING.has(code) || undefined),
	);
}
