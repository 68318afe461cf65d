import { CompatibleAdapter } from '../openai/compatible-adapter';
import { openAiChatCodec } from '../openai/openai-chat-codec';

export class GroqAdapter extends CompatibleAdapter {
	protected readonly textCodec = openAiChatCodec();
}
