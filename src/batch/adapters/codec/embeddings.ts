import { z } from 'zod/v4';

import { USE_OUTPUT } from './merge-params';
import type { RequestCodec } from './request-codec';
import { answered, count, optionalText, toUsage, vector, type Outcome } from './result-item';

export const dimensionsDirective =
	(field: string): RequestCodec['directive'] =>
	(output) =>
		output.kind === 'embedding' && output.dimensions ? { [field]: output.dimensions } : {};

export function embeddingsCodec(dimensionsField: string): RequestCodec {
	return {
		promptField: 'input',
		reserved: { [dimensionsField]: USE_OUTPUT, encoding_format: USE_OUTPUT },
		directive: dimensionsDirective(dimensionsField),
		settings: ({ model }) => ({ model }),
		prompt: ({ prompt }) => prompt,
	};
}

const base64Vector = z.string().transform((text) => {
	const bytes = Buffer.from(text, 'base64');
	return Array.from({ length: bytes.length >> 2 }, (_, at) => bytes.readFloatLE(at * 4));
});

const embeddingsSchema = z.object({
	model: optionalText,
	data: z.array(z.object({ index: count, embedding: z.union([vector, base64Vector]) })).min(1),
	usage: z.object({ prompt_tokens: count }).nullish(),
});

/** A request made elsewhere may have had several inputs, and then gives a list of vectors. */
export function readEmbeddings(body: unknown): Outcome | undefined {
	const reply = embeddingsSchema.safeParse(body).data;
	if (!reply) return undefined;
	const vectors = reply.data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
	return answered(
		{ embedding: vectors.length === 1 ? vectors[0] : vectors },
		null,
		reply.model,
		reply.usage && toUsage(reply.usage.prompt_tokens, 0),
	);
}
