import { LlmBatchInputError } from '../contract';
import { allSchemas, type Schema } from './schema';

/** Ajv tells patterns apart by their `toString`. */
type Pattern = { test(text: string): boolean; toString(): string };

/**
 * Compiles a schema's patterns for RE2, which takes linear time. A pattern that RE2 cannot run is
 * taken out of this schema: the model is still told of it, but answers are not checked against it.
 */
export async function compilePatterns(schema: Schema): Promise<Map<string, Pattern>> {
	const parts = allSchemas(schema);
	const sources = new Set(parts.flatMap(patternsOf));
	const patterns = new Map<string, Pattern>();
	if (sources.size === 0) return patterns;
	const { RE2JS } = await import('re2js');
	for (const source of sources) {
		try {
			const flags = /\(\?<[=!]/.test(source) ? RE2JS.LOOKBEHINDS : 0;
			const compiled = RE2JS.compile(RE2JS.translateRegExp(source), flags);
			patterns.set(source, { test: (text) => compiled.test(text), toString: () => `/${source}/` });
		} catch {
			checkSyntax(source);
		}
	}
	if (patterns.size < sources.size) removeUnchecked(schema, (source) => !patterns.has(source));
	return patterns;
}

const patternsOf = ({ pattern, patternProperties = {} }: Schema) => [
	...(typeof pattern === 'string' ? [pattern] : []),
	...Object.keys(patternProperties),
];

function checkSyntax(source: string): void {
	try {
		// Python's flags and named groups are sound too, although JavaScript has other ways to write them.
		new RegExp(source.replace(/^\(\?[a-z]+\)|(?<=\(\?)P(?=<)/g, ''));
	} catch (error) {
		throw new LlmBatchInputError(
			`'JSON Schema' has a pattern that cannot be read: ${(error as Error).message}`,
			'Correct the pattern, or state the rule in "description"',
		);
	}
}

/** Also loosens each rule that would become stricter when a pattern inside it lets everything pass. */
function removeUnchecked(root: Schema, isUnchecked: (source: string) => boolean): void {
	const hasUnchecked = (part: Schema) => patternsOf(part).some(isUnchecked);
	const inDefinitions = allSchemas({ $defs: root.$defs }).some(hasUnchecked);
	const dependsOnOne = (schema: Schema) =>
		allSchemas(schema).some((part) => hasUnchecked(part) || (part.$ref && inDefinitions));

	// A schema comes before its parts, so it still sees their patterns.
	for (const part of allSchemas(root)) {
		if (part.not && dependsOnOne(part.not)) delete part.not;
		if (part.if && dependsOnOne(part.if)) delete part.if;
		if (part.oneOf?.some(dependsOnOne)) {
			part.allOf = [...(part.allOf ?? []), { anyOf: part.oneOf }];
			delete part.oneOf;
		}
		if (typeof part.pattern === 'string' && isUnchecked(part.pattern)) delete part.pattern;
		for (const source of Object.keys(part.patternProperties ?? {}).filter(isUnchecked)) {
			delete part.patternProperties![source];
			delete part.additionalProperties;
			delete part.unevaluatedProperties;
		}
	}
}
