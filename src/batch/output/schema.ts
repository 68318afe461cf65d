import { LlmBatchInputError, type JsonValue } from '../contract';

export const TYPE_NAMES = [
	'string',
	'number',
	'integer',
	'boolean',
	'object',
	'array',
	'null',
] as const;
export type TypeName = (typeof TYPE_NAMES)[number];

/** A schema as `normalizeSchema` leaves it: draft 2020-12, with every `$ref` into the root's `$defs`. */
export interface Schema {
	[keyword: string]: unknown;
	$ref?: string;
	$defs?: Definitions;
	type?: TypeName | TypeName[];
	title?: string;
	description?: string;
	enum?: JsonValue[];
	const?: JsonValue;
	properties?: Record<string, Schema>;
	patternProperties?: Record<string, Schema>;
	additionalProperties?: Schema | false;
	required?: string[];
	dependentSchemas?: Record<string, Schema>;
	prefixItems?: Schema[];
	items?: Schema | false;
	maxItems?: number;
	allOf?: Schema[];
	anyOf?: Schema[];
	oneOf?: Schema[];
	not?: Schema;
	if?: Schema;
	then?: Schema;
	else?: Schema;
}

export type Definitions = Record<string, Schema>;

/** Keywords whose schemas may also be `false`, which closes an object or a list. */
export const CLOSING_KEYWORDS = [
	'additionalProperties',
	'items',
	'unevaluatedProperties',
	'unevaluatedItems',
];

/** How each keyword that holds schemas holds them. */
export const SUBSCHEMA_KEYWORDS = new Map<string, 'one' | 'list' | 'map'>([
	...[...CLOSING_KEYWORDS, 'not', 'if', 'then', 'else', 'contains', 'propertyNames'].map(
		(keyword) => [keyword, 'one'] as const,
	),
	...['allOf', 'anyOf', 'oneOf', 'prefixItems'].map((keyword) => [keyword, 'list'] as const),
	...['properties', 'patternProperties', 'dependentSchemas', '$defs'].map(
		(keyword) => [keyword, 'map'] as const,
	),
]);

const REF_PREFIX = '#/$defs/';
export const refTo = (name: string): string => REF_PREFIX + name;
export const refName = (ref: string): string => ref.slice(ref.lastIndexOf('/') + 1);

export function omit(schema: Schema, ...keywords: string[]): Schema {
	return Object.fromEntries(Object.entries(schema).filter(([key]) => !keywords.includes(key)));
}

export function typeOfValue(value: JsonValue): TypeName {
	if (value === null) return 'null';
	if (Array.isArray(value)) return 'array';
	return Number.isInteger(value) ? 'integer' : (typeof value as TypeName);
}

export function includesType(types: TypeName[], type: TypeName): boolean {
	return types.includes(type) || (type === 'integer' && types.includes('number'));
}

export function declaredTypes(schema: Schema): TypeName[] | undefined {
	return schema.type && [schema.type].flat();
}

/** The values that `const` or `enum` list and that `type` allows. */
export function listedValues(schema: Schema): JsonValue[] | undefined {
	const values = schema.const === undefined ? schema.enum : [schema.const];
	const types = declaredTypes(schema);
	return types ? values?.filter((value) => includesType(types, typeOfValue(value))) : values;
}

/** The schemas directly inside a schema. */
export function subschemas(schema: Schema): Schema[] {
	return Object.entries(schema).flatMap(([keyword, value]) => {
		const shape = SUBSCHEMA_KEYWORDS.get(keyword);
		if (!shape || !value) return [];
		return shape === 'one' ? [value as Schema] : Object.values(value as Definitions);
	});
}

/** A schema and every schema written inside it. References are not followed. */
export function allSchemas(schema: Schema): Schema[] {
	return [schema, ...subschemas(schema).flatMap(allSchemas)];
}

/** A definition that leads back to itself through the schemas that `next` picks, if any does. */
export function findCycle(
	definitions: Definitions,
	next: (schema: Schema) => Schema[],
): string | undefined {
	const refsIn = (schema: Schema): string[] => [
		...(schema.$ref ? [refName(schema.$ref)] : []),
		...next(schema).flatMap(refsIn),
	];
	const open = new Set<string>();
	const cleared = new Set<string>();
	const search = (names: string[]): string | undefined => {
		for (const name of names) {
			if (cleared.has(name)) continue;
			if (open.has(name)) return name;
			open.add(name);
			const found = search(refsIn(definitions[name]!));
			if (found) return found;
			cleared.add(name);
		}
		return undefined;
	};
	return search(Object.keys(definitions));
}

/** `place` is a path in the schema, such as `/properties/age`. */
export function schemaError(fault: string, place: string, remedy: string): LlmBatchInputError {
	return new LlmBatchInputError(`'JSON Schema' ${fault} (at ${place || 'the top level'})`, remedy);
}

const FOR_OTHER_NAMES = [
	...['additionalProperties', 'unevaluatedProperties', 'patternProperties', 'propertyNames'],
	...['anyOf', 'oneOf', 'if', 'dependentSchemas', 'enum'],
];

/** Whether a flattened object schema may ask for names that its "properties" does not list. */
export const takesUnlistedNames = (schema: Schema): boolean =>
	FOR_OTHER_NAMES.some((keyword) => schema[keyword]) ||
	(schema.required ?? []).some((name) => !Object.hasOwn(schema.properties ?? {}, name));
