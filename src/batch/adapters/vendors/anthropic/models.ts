import type { ModelTable } from '../../config/model-facts';

export const ANTHROPIC_MODELS: ModelTable = [
	[/^claude-opus-4-([01]|\d{8})\b/, { maxOutputTokens: 32_000 }],
	[/^claude-\w+-4-([05]|\d{8})\b/, { maxOutputTokens: 64_000 }],
	[/^claude-[a-z]+-(4-[6-8]|5)\b/, { maxOutputTokens: 128_000 }],
];
