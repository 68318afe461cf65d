const { answerFor, randomFor } = require('./answers');
const { resolveRef } = require('./rules/schema-walk');

/** Below this depth only what is required is made, so that recursive schemas end. */
const FULL_DEPTH = 6;

const FORMATS = {
	'date-time': '2026-03-14T09:26:53Z',
	date: '2026-03-14',
	time: '09:26:53Z',
	duration: 'P3D',
	email: 'someone@example.com',
	hostname: 'example.com',
	uri: 'https://example.com/',
	ipv4: '192.0.2.1',
	ipv6: '2001:db8::1',
	uuid: '3f9c0a1b-2c3d-4e5f-a6b7-c8d9e0f1a2b3',
};

const PATTERN_ATOM = /(\\.|\[(?:\\.|[^\]])+\]|[^^$()])(?:\{(\d+)(?:,\d*)?\}|[*+?])?/g;
const PATTERN_CHARACTERS = [
	...'a1A',
	...Array.from({ length: 95 }, (_, i) => String.fromCharCode(32 + i)),
];

/** Serves patterns made of characters, classes, counts and plain alternatives. */
function textMatching(pattern) {
	const firstBranch = pattern.replaceAll('(?:', '(').replace(/\|[^()]*/g, '');
	let text = '';
	for (const [, atom, count = 1] of firstBranch.matchAll(PATTERN_ATOM)) {
		const matcher = new RegExp(atom, 'u');
		text += (PATTERN_CHARACTERS.find((character) => matcher.test(character)) ?? atom).repeat(count);
	}
	return text;
}

function stringFor(schema, answer) {
	if (schema.format in FORMATS) return FORMATS[schema.format];
	const text = answer.padEnd(schema.minLength ?? 0, '.').slice(0, schema.maxLength);
	if (!schema.pattern || new RegExp(schema.pattern, 'u').test(text)) return text;
	return textMatching(schema.pattern);
}

function numberFor(schema, isInteger, random) {
	const low = schema.minimum ?? schema.exclusiveMinimum;
	const high = schema.maximum ?? schema.exclusiveMaximum ?? Math.max(low ?? 0, 0) + 100;
	const from = low ?? (high > 0 ? 0 : high - 100);
	const step = schema.multipleOf ?? (isInteger ? 1 : 0);
	if (!step) return from + ((high - from) * (1 + random.below(7))) / 8;
	const first = 'exclusiveMinimum' in schema ? Math.floor(from / step) + 1 : Math.ceil(from / step);
	const last = 'exclusiveMaximum' in schema ? Math.ceil(high / step) - 1 : Math.floor(high / step);
	return (first + random.below(Math.max(1, Math.min(100, last - first + 1)))) * step || 0;
}

const merge = (a, b) => ({
	...a,
	...b,
	...(a.properties && { properties: { ...a.properties, ...b.properties } }),
	...(a.required && { required: [...a.required, ...(b.required ?? [])] }),
});

/** Like a model, it follows the rules that a description gives as JSON. */
function withDescribed(schema) {
	const rules = /JSON Schema: (\{.*\})$/.exec(schema.description ?? '')?.[1];
	return rules ? { ...JSON.parse(rules), ...schema } : schema;
}

/** What an object needs beside its listed properties to reach `minProperties`. */
const freeProperties = ({ minProperties = 0, properties = {}, additionalProperties }) =>
	Object.fromEntries(
		Array.from({ length: minProperties - Object.keys(properties).length }, (_, i) => [
			`key${i}`,
			additionalProperties,
		]),
	);

/** A value that fits the schema and depends only on the prompt. */
function valueFor(root, prompt) {
	const answer = answerFor(prompt);
	const random = randomFor(prompt);

	function make(given, depth) {
		if (typeof given !== 'object') return answer;
		const schema = withDescribed(given);
		const full = depth < FULL_DEPTH;
		const choose = (options, isNull) =>
			options.find((option) => isNull(option) !== full) ?? options[0];

		if (schema.$ref) return make(resolveRef(root, schema.$ref), depth);
		if ('const' in schema) return schema.const;
		if (schema.enum) {
			const values = schema.enum.filter((value) => value !== null);
			return values.length > 0 ? values[random.below(values.length)] : null;
		}
		if (schema.allOf || schema.anyOf || schema.oneOf) {
			const { allOf, anyOf, oneOf, ...rest } = schema;
			const parts = allOf ?? [choose(anyOf ?? oneOf, (option) => option.type === 'null')];
			const resolved = parts.map((part) => (part.$ref ? resolveRef(root, part.$ref) : part));
			return make(resolved.reduce(merge, rest), depth);
		}

		const types = [schema.type ?? (schema.properties ? 'object' : 'string')].flat();
		const type = choose(types, (name) => name === 'null').toLowerCase();
		switch (type) {
			case 'object':
				return Object.fromEntries(
					Object.entries({ ...schema.properties, ...freeProperties(schema) })
						.filter(([name]) => full || schema.required?.includes(name))
						.map(([name, property]) => [name, make(property, depth + 1)]),
				);
			case 'array': {
				const wanted = schema.prefixItems?.length ?? (full ? 1 : 0);
				const length = Math.min(
					Math.max(schema.minItems ?? 0, wanted),
					schema.maxItems ?? Infinity,
				);
				return Array.from({ length }, (_, index) =>
					make(schema.prefixItems?.[index] ?? schema.items, depth + 1),
				);
			}
			case 'integer':
			case 'number':
				return numberFor(schema, type === 'integer', random);
			case 'boolean':
				return random.below(2) === 1;
			case 'null':
				return null;
			default:
				return stringFor(schema, answer);
		}
	}

	return make(root, 0);
}

module.exports = { valueFor };
