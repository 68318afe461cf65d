import { argumentsOf, isKey, literalKey, spell, type Chain, type Step } from './chain';
import type { Path } from './path';

/** Which item a field is read from: `$json`, `$('A').item`, `$node.A`, or `first()` or `last()`. */
export type Source =
	| { item: 'own' }
	| { item: 'paired' | 'sameIndex'; node: string }
	| { item: 'first' | 'last'; node?: string };

/** How the code copes when a field is missing: by comparing it, by a branch, or by `??`. */
export type Guard = 'comparison' | 'branch' | 'fallback';

export interface FieldReference {
	readonly source: Source;
	/** Empty for the whole row. */
	readonly path: Path;
	/** The path goes on with a computed key, as in `$json[$vars.column]`. */
	readonly isComputed: boolean;
	readonly guard?: Guard;
	/** The text in `field === 'text'`. */
	readonly comparedWith?: string;
}

export const isPerRow = ({ source }: FieldReference) =>
	source.item !== 'first' && source.item !== 'last';

/** How each source is spelt, and after how many steps its fields start. */
const SOURCES: Array<[RegExp, Source['item'], number]> = [
	[/^\$json\b/, 'own', 0],
	[/^\$input\.item\.json\b/, 'own', 2],
	[/^\$\(text\)\.item\.json\b/, 'paired', 3],
	[/^\$node\.[\w$]+\.json\b/, 'sameIndex', 2],
	[/^\$input\.first\(\)\.json\b/, 'first', 3],
	[/^\$input\.last\(\)\.json\b/, 'last', 3],
	[/^\$\(text\)\.first\(\)\.json\b/, 'first', 4],
	[/^\$\(text\)\.last\(\)\.json\b/, 'last', 4],
];

export function toReference(chain: Chain): FieldReference | undefined {
	const spelling = spell(chain);
	const [, item, start] = SOURCES.find(([pattern]) => pattern.test(spelling)) ?? [];
	if (!item) return undefined;
	const [first] = chain.steps;
	const node = item === 'sameIndex' ? first : literalKey(argumentsOf(first)?.[0]);
	return follow({ source: { item, node } as Source, path: [] }, chain.steps.slice(start));
}

export type Place = Pick<FieldReference, 'source' | 'path'>;

/** The field that the steps lead to from a place, up to the first call or computed key. */
export function follow({ source, path }: Place, steps: Step[]): FieldReference {
	const next = steps.find((step) => !isKey(step));
	const keys = (next ? steps.slice(0, steps.indexOf(next)) : steps) as Path;
	const isMethodCall = argumentsOf(next) !== undefined;
	return {
		source,
		path: [...path, ...(isMethodCall ? keys.slice(0, -1) : keys)],
		isComputed: next !== undefined && !isMethodCall,
	};
}

/** Methods that call back with each entry of a list, after any that only choose or order entries. */
const OVER_ENTRIES =
	/^[^(]*(?:\.(?:filter|slice|sort|toSorted|reverse)\(…?\))*\.(?:map|flatMap|filter|find|some|every)$/;

/** Whether the step at `position` calls back with each entry of the chain's first field. */
export function callsBackWithEntries({ root, steps }: Chain, position: number): boolean {
	const spelling = spell({ root, steps: steps.slice(0, position) });
	return OVER_ENTRIES.test(spelling.replace(/^.*?\.json\b/, ''));
}
