import type { ModelTable } from '../../config/model-facts';

export const GEMINI_MODELS: ModelTable = [
	[/-(image|tts|audio|live)\b/, { maxOutputTokens: undefined }],
	[/^gemini-2\.0-flash/, { maxOutputTokens: 8192 }],
	[/^gemini-(2\.5|3(\.\d)?)-(pro|flash)/, { maxOutputTokens: 65_536 }],
];
