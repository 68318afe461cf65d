import type { reasoningEfforts } from './vendor';

export type Effort = (typeof reasoningEfforts)[number];

/** What is documented of a model. Whatever is left out is unknown, and is sent as it was given. */
export interface ModelFacts {
	/** Reasoning included. */
	maxOutputTokens?: number;
}

/** Patterns of model names. Each fact comes from the first entry that matches and states it. */
export type ModelTable = readonly (readonly [RegExp, ModelFacts])[];

export const factsOf = (table: ModelTable, model: string): ModelFacts =>
	table.reduceRight((facts, [name, own]) => (name.test(model) ? { ...facts, ...own } : facts), {});
