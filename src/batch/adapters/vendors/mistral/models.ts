import type { ModelTable } from '../../config/model-facts';

/** Mistral limits an answer only by the context window, which the prompt shares. */
export const MISTRAL_MODELS: ModelTable = [
	[
		/^(mistral-(small|medium|large)|ministral-\d+b)-(latest|2512|260\d)$/,
		{ maxOutputTokens: 262_144 },
	],
];
