import type { BatchRequestInput, OutputDirective, OutputSpec } from '../../contract';
import type { Vendor } from '../config/vendor';
import { checkContent, checkSettings } from './check-request';
import { checkParams, mergeDeep } from './merge-params';
import type { CodecRequest, RequestCodec, RequestSettings } from './request-codec';

const sameSettings = (a: RequestSettings, b: RequestSettings) =>
	a.model === b.model &&
	a.systemPrompt === b.systemPrompt &&
	a.maxTokens === b.maxTokens &&
	a.temperature === b.temperature &&
	a.reasoningEffort === b.reasoningEffort &&
	a.sharesSystemPrompt === b.sharesSystemPrompt;

/**
 * Turns requests into JSON bodies. Rows mostly differ only in their prompt, so the rest of the
 * body, with its schema, is checked and serialised again only when it changes.
 */
export function createBodyEncoder(
	codec: RequestCodec,
	vendor: Vendor,
	output: OutputSpec,
	directive: OutputDirective,
): (request: BatchRequestInput) => string {
	let last: { settings: RequestSettings; params?: string; head: string } | undefined;

	function encodeHead(settings: RequestSettings): string {
		checkSettings(settings, codec, vendor);
		let fields = mergeDeep(codec.settings(settings), directive);
		if (settings.params) {
			const params = codec.normalizeParams?.(settings.params) ?? settings.params;
			checkParams(params, codec.reserved);
			fields = mergeDeep(fields, params);
		}
		const json = stringifyWellFormed(fields);
		return `${json === '{}' ? '{' : `${json.slice(0, -1)},`}"${codec.promptField}":`;
	}

	return (input) => {
		// `checkSettings` refuses a request without a model.
		const request = (typeof input === 'string' ? { prompt: input } : input) as CodecRequest;
		checkContent(request, output, vendor);
		const params = request.params === undefined ? undefined : JSON.stringify(request.params);
		if (!last || last.params !== params || !sameSettings(last.settings, request)) {
			last = { settings: { ...request }, params, head: encodeHead(request) };
		}
		return `${last.head}${stringifyWellFormed(codec.prompt(request))}}`;
	};
}

/** Half an emoji is written as an escape that vendors refuse, along with the whole batch. */
function stringifyWellFormed(value: unknown): string {
	const json = JSON.stringify(value);
	if (!json.includes('\\ud')) return json;
	return JSON.stringify(value, (_, entry: unknown) =>
		typeof entry === 'string' ? entry.toWellFormed() : entry,
	);
}
