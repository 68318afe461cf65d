export { toAnthropicSchema } from './to-anthropic-schema';
export { toGeminiSchema } from './to-gemini-schema';
export { toMistralSchema } from './to-mistral-schema';
export { toOpenAiSchema } from './to-openai-schema';
