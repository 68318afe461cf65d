import type { ModelTable } from '../../config/model-facts';

export const GROQ_MODELS: ModelTable = [
	[/^openai\/gpt-oss/, { maxOutputTokens: 65_536 }],
	[/^llama-3\.1-8b/, { maxOutputTokens: 131_072 }],
	[/^llama-3\.3-70b/, { maxOutputTokens: 32_768 }],
	[/^meta-llama\/llama-4/, { maxOutputTokens: 8192 }],
	[/^qwen\/qwen3-32b/, { maxOutputTokens: 40_960 }],
	[/^moonshotai\/kimi-k2-instruct/, { maxOutputTokens: 16_384 }],
];
