import type { RawResultItem } from '../../contract';
import { isObject, parseJson } from '../../output/json';
import { readChatCompletion } from './chat-completions';
import { readEmbeddings } from './embeddings';
import { countOf, fieldsOf, idOf } from './read-value';
import { answered, errored, toItem, unanswered, unreadable, type Outcome } from './result-item';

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
	if (!isObject(value)) return toItem(null, unreadable());
	const { error } = value;
	const id = idOf(value.custom_id);
	const response = fieldsOf(value.response);
	const status = countOf(response.status_code);
	const { body } = response;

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
