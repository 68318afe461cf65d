import type { ModelTable } from '../../config/model-facts';

export const OPENAI_MODELS: ModelTable = [
	[/^gpt-5(\.\d)?-chat/, { maxOutputTokens: 16_384 }],
	[/^gpt-5-pro/, { maxOutputTokens: 272_000 }],
	[/^gpt-[56]\b/, { maxOutputTokens: 128_000 }],
	[/^o1-mini/, { maxOutputTokens: 65_536 }],
	[/^o1-preview|^(ft:)?gpt-4\.1/, { maxOutputTokens: 32_768 }],
	[/^(ft:)?o[134]\b/, { maxOutputTokens: 100_000 }],
	[/^gpt-4o-2024-05-13|^gpt-4-turbo|^(ft:)?gpt-3\.5-turbo/, { maxOutputTokens: 4096 }],
	[/^(ft:)?gpt-4o/, { maxOutputTokens: 16_384 }],
];
