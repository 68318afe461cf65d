/** LiteLLM wraps the vendor's file id and the model in an id of its own, but may list either. */
export function unwrapFileId(fileId: string): { id: string; model?: string } {
	const decoded = Buffer.from(fileId.replace(/^file-/, ''), 'base64url').toString();
	const [, id = fileId, model] = /^litellm:([^;]+);model,([^;]+)/.exec(decoded) ?? [];
	return { id, model };
}
