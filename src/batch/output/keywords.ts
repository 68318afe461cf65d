import type { JsonValue } from '../contract';
import { isObject } from './json';
import { SUBSCHEMA_KEYWORDS, TYPE_NAMES, type TypeName } from './schema';

interface ValueRule {
	expected: string;
	test: (value: JsonValue) => boolean;
}

const isText = (value: JsonValue) => typeof value === 'string';
const isNameList = (value: JsonValue) => Array.isArray(value) && value.every(isText);
export const isTypeName = (value: unknown): value is TypeName =>
	TYPE_NAMES.some((name) => name === value);

const rule = (keywords: string[], expected: string, test: ValueRule['test']) =>
	keywords.map((keyword) => [keyword, { expected, test }] as const);

export const BOUND_PAIRS = [
	['minimum', 'maximum'],
	['exclusiveMinimum', 'exclusiveMaximum'],
	['minLength', 'maxLength'],
	['minItems', 'maxItems'],
	['minProperties', 'maxProperties'],
	['minContains', 'maxContains'],
] as const;

/** Keywords that hold a plain value and not a schema, with what that value must be. */
export const VALUE_KEYWORDS = new Map<string, ValueRule>([
	...rule(['type'], `one of ${TYPE_NAMES.join(', ')}, or a list of them`, (value) =>
		Array.isArray(value) ? value.length > 0 && value.every(isTypeName) : isTypeName(value),
	),
	...rule(['title', 'description', 'pattern', 'format'], 'text', isText),
	...rule(['const', 'default', 'examples'], 'any value', () => true),
	...rule(['enum'], 'a list of values', Array.isArray),
	...rule(['required'], 'a list of property names, placed beside "properties"', isNameList),
	...rule(
		['dependentRequired'],
		'an object whose values are lists of property names',
		(value) => isObject(value) && Object.values(value).every(isNameList),
	),
	...rule(['uniqueItems'], 'true or false', (value) => typeof value === 'boolean'),
	...rule(['multipleOf'], 'a number above 0', (value) => typeof value === 'number' && value > 0),
	...rule(BOUND_PAIRS.slice(0, 2).flat(), 'a number', Number.isFinite),
	...rule(
		BOUND_PAIRS.slice(2).flat(),
		'a whole number, 0 or more',
		(value) => Number.isInteger(value) && Number(value) >= 0,
	),
]);

/** Keywords of older drafts, OpenAPI and editors, which no normalized schema has. */
const OTHER_KEYWORDS = [
	'additionalItems',
	'definitions',
	'dependencies',
	'deprecated',
	'example',
	'nullable',
	'readOnly',
	'writeOnly',
];

/** Names that start with `$` or `x-` are set aside for keywords and extensions. */
export const isKeyword = (name: string) =>
	VALUE_KEYWORDS.has(name) ||
	SUBSCHEMA_KEYWORDS.has(name) ||
	OTHER_KEYWORDS.includes(name) ||
	/^(\$|x-)/.test(name);

/** Whether `name` is a keyword and the value is of the kind that it takes. */
export function suitsKeyword(name: string, value: JsonValue): boolean {
	const shape = SUBSCHEMA_KEYWORDS.get(name);
	if (shape === 'list') return Array.isArray(value) && value.every(isObject);
	if (shape) return isObject(value) || (shape === 'one' && typeof value === 'boolean');
	if (name === 'nullable') return typeof value === 'boolean';
	if (name === '$ref') return typeof value === 'string' && value.startsWith('#');
	return VALUE_KEYWORDS.get(name)?.test(value) ?? isKeyword(name);
}

export const CONSTRAINED_TYPES = ['object', 'array', 'string', 'number'] as const;

/** Keywords are named after what they constrain, and a normalized schema has no unknown ones. */
const KEYWORD_NAMES = {
	object: /properties|propertyNames|required|dependentSchemas/i,
	array: /items|contains/i,
	string: /Length$|^pattern$|^format$/,
	number: /minimum|maximum|multipleOf/i,
};

/** Undefined for a keyword that applies to values of every type. */
export const typeConstrainedBy = (keyword: string) =>
	CONSTRAINED_TYPES.find((type) => KEYWORD_NAMES[type].test(keyword));

/** Keywords that explain a value and never refuse one. */
export const ANNOTATIONS = ['title', 'description', 'default', 'examples'];

/** The formats that most vendors enforce. */
export const COMMON_FORMATS = [
	'date-time',
	'time',
	'date',
	'duration',
	'email',
	'hostname',
	'ipv4',
	'ipv6',
	'uuid',
] as const;
