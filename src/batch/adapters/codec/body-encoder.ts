import type { BatchRequest, OutputDirective, OutputSpec } from '../../contract';
import { stringifyWellFormed } from '../json';
import type { Vendor } from '../vendors';
import { checkContent, checkSettings } from './check-request';
import { checkParams, mergeDeep } from './merge-params';
import type { RequestCodec, RequestSettings } from './request-codec';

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
): (request: BatchRequest) => string {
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
		const request = input as BatchRequest & RequestSettings;
		checkContent(request, output, vendor);
		const params = request.params === undefined ? undefined : JSON.stringify(request.params);
		if (!last || last.params !== params || !sameSettings(last.settings, request)) {
			last = { settings: { ...request }, params, head: encodeHead(request) };
		}
		return `${last.head}${stringifyWellFormed(codec.prompt(request))}}`;
	};
}
