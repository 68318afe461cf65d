import type { RawResultItem } from '../../contract';
import { isObject } from '../../output/json';
import { readChatCompletion } from './chat-completions';
import { readEmbeddings } from './embeddings';
import { answered, errored } from './result-item';

/** The body of a chat or embeddings call. That of any other endpoint is kept whole. */
export function readCompatibleBody(body: unknown): RawResultItem {
	if (!isObject(body)) return answered({});
	const outcome = body.choices ? readChatCompletion(body) : body.data && readEmbeddings(body);
	if (outcome) return outcome;
	return body.error ? errored(body, 'The vendor gave no reason') : answered({ other: body });
}
