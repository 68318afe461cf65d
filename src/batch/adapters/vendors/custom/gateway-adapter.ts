import { defineAdapter } from '../../base/define-adapter';
import { isHeaderValue } from '../../config/check-connection';
import { compatibleApi } from '../openai/compatible-api';
import { schemaAdapterFor } from '../openai/is-azure';
import { openAiChatCodec } from '../openai/openai-chat-codec';
import { responsesCodec } from '../openai/responses';

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers know nothing else. */
const capField = (model: string) =>
	/(^|[/:])(gpt-[5-9]|o\d)/.test(model) ? 'max_completion_tokens' : 'max_tokens';

/** Any server with OpenAI's batch API. It may take no metadata, and may name its models anything. */
export const create = defineAdapter((transport) => {
	const isChat = transport.setup.protocol === 'openaiChat';
	const adaptSchema = schemaAdapterFor(transport);
	const codec = isChat
		? openAiChatCodec({ capField, adaptSchema })
		: responsesCodec(adaptSchema, () => false);
	const api = compatibleApi(transport, codec, {
		suitsOutput: (model, output) => output === 'embedding' || !model.includes('embed'),
		// Tells LiteLLM which of its accounts an upload is for. Other gateways ignore it.
		uploadHeaders: (model) => (isHeaderValue(model) ? { 'x-litellm-model': model } : undefined),
		createFields: (path) => ({ endpoint: `/v1${path}` }),
	});
	return {
		...api,
		findBatches(label, notBefore, inputRef) {
			if (inputRef) return api.findBatches(label, notBefore, inputRef);
			const message = 'A batch at this endpoint is found only by its upload';
			const remedy = 'Pass the id of the uploaded file.';
			throw transport.error(message, 'unsupported', { remedy });
		},
	};
});
