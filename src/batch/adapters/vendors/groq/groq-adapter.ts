import { defineAdapter } from '../../base/define-adapter';
import { compatibleApi } from '../openai/compatible-api';
import { openAiChatCodec } from '../openai/openai-chat-codec';

export const create = defineAdapter((transport) => compatibleApi(transport, openAiChatCodec()));
