import { z } from 'zod/v4';

import type { RawResultItem } from '../../contract';
import { isObject, parseJson } from '../json';
import { readChatCompletion } from './chat-completions';
import { readEmbeddings } from './embeddings';
import {
	answered,
	count,
	errored,
	lineId,
	toItem,
	unanswered,
	unreadable,
	type Outcome,
} from './result-item';

const lineSchema = z.object({
	custom_id: lineId,
	response: z.object({ status_code: count, body: z.unknown() }).nullish().catch(null),
	error: z.unknown(),
});

/** The body of a chat or embeddings call. That of any other endpoint is kept whole. */
export function readCompatibleBody(body: unknown): Outcome {
	if (!isObject(body)) return answered({});
	const outcome = body.choices ? readChatCompletion(body) : body.data && readEmbeddings(body);
	if (outcome) return outcome;
	return body.error ? errored(body, 'The vendor gave no reason') : answered({ other: body });
}

/** A line that wraps an HTTP reply, as OpenAI, its imitators and Mistral write them. */
export function readHttpResultLine(
	value: unknown,
	readBody: (body: unknown) => Outcome,
): RawResultItem {
	const line = lineSchema.safeParse(value).data;
	if (!line) return toItem(null, unreadable());
	const { custom_id: id, response, error } = line;
	const status = response?.status_code ?? 0;
	const body = response?.body;

	if (!error && status >= 200 && status < 300) {
		return toItem(id, readBody(typeof body === 'string' ? parseJson(body) : body));
	}
	const code = isObject(error) ? error.code : undefined;
	if (code === 'batch_expired') return toItem(id, unanswered('expired'));
	if (code === 'batch_cancelled') return toItem(id, unanswered('cancelled'));
	if (status >= 300) {
		const passing = status >= 500 || status === 408 || status === 409 || status === 429;
		return toItem(id, errored(error || body, `The vendor answered ${status}`, passing));
	}
	// With no status and no error, the request never ran.
	return toItem(id, errored(error || body, 'The vendor gave no reply', error ? undefined : true));
}
