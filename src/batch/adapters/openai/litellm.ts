import { isHeaderValue } from '../connection-settings';

/** Tells LiteLLM which of its accounts an upload is for. Other gateways ignore it. */
export const routingHeaders = (model: string): Record<string, string> =>
	isHeaderValue(model) ? { 'x-litellm-model': model } : {};

/** LiteLLM wraps the vendor's file id and the model in an id of its own, but may list either. */
export function unwrapFileId(fileId: string): { id: string; model?: string } {
	const decoded = Buffer.from(fileId.replace(/^file-/, ''), 'base64url').toString();
	const [, id = fileId, model] = /^litellm:([^;]+);model,([^;]+)/.exec(decoded) ?? [];
	return { id, model };
}
