import type { OutputSpec } from '../../../contract';
import type { BatchLabel } from '../../base/base-adapter';
import type { TextCodec } from '../../codec/request-codec';
import { isHeaderValue } from '../../config/check-connection';
import type { AdapterSetup } from '../../config/vendor';
import { CompatibleAdapter } from '../openai/compatible-adapter';
import { openAiChatCodec } from '../openai/openai-chat-codec';
import { responsesCodec } from '../openai/responses';

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers know nothing else. */
const capField = (model: string) =>
	/(^|[/:])(gpt-[5-9]|o\d)/.test(model) ? 'max_completion_tokens' : 'max_tokens';

/** Any server with OpenAI's batch API. It may take no metadata, and may name its models anything. */
export class GatewayAdapter extends CompatibleAdapter {
	protected readonly textCodec: TextCodec;

	constructor(setup: AdapterSetup, api: 'responses' | 'chat') {
		super(setup);
		this.textCodec = api === 'chat' ? openAiChatCodec(capField) : responsesCodec(() => false);
	}

	protected override suitsOutput(model: string, output?: OutputSpec['kind']) {
		return output === 'embedding' || !model.includes('embed');
	}

	/** Tells LiteLLM which of its accounts an upload is for. Other gateways ignore it. */
	protected override uploadHeaders(model: string): Record<string, string> {
		return isHeaderValue(model) ? { 'x-litellm-model': model } : {};
	}

	protected override createFields(path: string) {
		return { endpoint: `/v1${path}` };
	}

	protected override async findBatches(label: BatchLabel, since: number, inputRef: string | null) {
		if (inputRef) return await super.findBatches(label, since, inputRef);
		const message = 'A batch at this endpoint is found only by its upload';
		const remedy = 'Pass the id of the uploaded file.';
		throw this.transport.error(message, 'unsupported', { remedy });
	}
}
