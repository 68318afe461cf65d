import type { BatchRequest } from '../contract';

/** Role markers and separators around each message. */
const TOKENS_PER_MESSAGE = 4;
const ASCII_CHARACTERS_PER_TOKEN = 4;
/** An ordinary photo or screenshot, after vendors have scaled it down. */
const TOKENS_PER_IMAGE = 1500;
/** A page is billed as its text and a picture of it. */
const PDF = { tokensPerPage: 2000, bytesPerPage: 50_000, pagesIfUnknown: 5, maxPages: 600 };

/**
 * A rough count, without a tokenizer. Each UTF-8 byte beyond a character's first adds 3/8 of a
 * token, which puts a Cyrillic letter at 5/8 and a CJK character at 1.
 */
export function estimateTextTokens(text: string): number {
	const extraBytes = Buffer.byteLength(text) - text.length;
	return Math.ceil(text.length / ASCII_CHARACTERS_PER_TOKEN + (extraBytes * 3) / 8);
}

/** The prompt, system prompt and turns. Attachments and the output schema are not counted. */
export function estimateInputTokens({ prompt, systemPrompt, turns }: BatchRequest): number {
	let tokens = estimateMessageTokens(prompt);
	if (systemPrompt) tokens += estimateMessageTokens(systemPrompt);
	if (turns) for (const turn of turns) tokens += estimateMessageTokens(turn.content);
	return tokens;
}

/** `byteLength` is null for a URL. */
export function estimateAttachmentTokens(kind: 'image' | 'pdf', byteLength: number | null): number {
	if (kind === 'image') return TOKENS_PER_IMAGE;
	const pages = byteLength === null ? PDF.pagesIfUnknown : Math.ceil(byteLength / PDF.bytesPerPage);
	return Math.min(Math.max(pages, 1), PDF.maxPages) * PDF.tokensPerPage;
}

/** Digits, code and rare scripts can take a token for each byte, where prose takes one for four. */
export const MOST_TOKENS_PER_ESTIMATED = ASCII_CHARACTERS_PER_TOKEN;

/** Some small models bill an image at 30 times the usual count. Text in a PDF is compressed. */
export function mostAttachmentTokens(kind: 'image' | 'pdf', byteLength: number | null): number {
	const picture = 50_000;
	return kind === 'image' ? picture : picture + (byteLength ?? Infinity);
}

function estimateMessageTokens(text: string): number {
	return TOKENS_PER_MESSAGE + estimateTextTokens(text);
}
