import { toUsage, type JsonObject, type JsonValue, type RawResultItem } from '../../contract';
import { countOf, entriesOf, fieldsOf, isObject, textOf } from '../../output/json';
import { USE_OUTPUT } from './merge-params';
import type { EmbeddingCodec } from './request-codec';
import { answered } from './result-item';

export function embeddingsCodec(dimensionsField: string): EmbeddingCodec {
	return {
		path: '/embeddings',
		promptField: 'input',
		reserved: { [dimensionsField]: USE_OUTPUT, encoding_format: USE_OUTPUT },
		dimensionsField,
		settings: ({ model }) => ({ model }),
		prompt: ({ prompt }) => prompt,
	};
}

function vectorOf(embedding: JsonValue | undefined): JsonValue[] | undefined {
	if (typeof embedding !== 'string') return Array.isArray(embedding) ? embedding : undefined;
	const bytes = Buffer.from(embedding, 'base64');
	return Array.from({ length: bytes.length >> 2 }, (_, at) => bytes.readFloatLE(at * 4));
}

/** A request made elsewhere may have had several inputs, and then gives a list of vectors. */
export function readEmbeddings({ data, model, usage }: JsonObject): RawResultItem | undefined {
	const vectors = entriesOf(data)
		.map(fieldsOf)
		.sort((a, b) => countOf(a.index) - countOf(b.index))
		.map(({ embedding }) => vectorOf(embedding));
	if (vectors.length === 0 || !vectors.every((vector) => vector !== undefined)) return undefined;
	return answered(
		{ embedding: vectors.length === 1 ? vectors[0] : vectors },
		null,
		textOf(model),
		isObject(usage) ? toUsage(countOf(usage.prompt_tokens), 0) : null,
	);
}
