import { LlmBatchInputError, type JsonObject, type JsonSchema, type JsonValue } from '../contract';
import { isObject } from './json';
import { readPlaceholder } from './read-placeholder';

type Field = 'JSON Example' | 'JSON Schema';

/** The schema of answers that have the same names and types as the example in `field`. */
export function describeExample(example: JsonValue, field: Field): JsonSchema {
	if (example === null || (typeof example === 'object' && Object.keys(example).length === 0)) {
		throw new LlmBatchInputError(
			`'${field}' shows no value`,
			'Write a sample answer, such as {"label": "billing", "urgent": false}',
		);
	}
	return describe([example], '', field);
}

/** One schema for all the values seen in one place, such as the items of a list. */
function describe(samples: JsonValue[], place: string, field: Field): JsonSchema {
	// In a schema, the name of a type is shorthand, and has been read or refused by now.
	const named = field === 'JSON Example' && readNamedType(samples, place);
	if (named) return named;

	const objects = samples.filter(isObject);
	const lists = samples.filter((sample) => Array.isArray(sample));
	// A sample of 5 does not show that 5.5 is wrong, so no number is taken as an integer.
	const scalarTypes = new Set(
		samples.map((sample) => typeof sample).filter((type) => type !== 'object'),
	);

	const kinds: JsonSchema[] = [...scalarTypes].map((type) => ({ type }));
	if (objects.length > 0) kinds.push(describeObjects(objects, place, field));
	if (lists.length > 0)
		kinds.push({ type: 'array', items: describe(lists.flat(), `${place}/0`, field) });
	if (kinds.length === 0) kinds.push({ type: 'string' });
	if (samples.includes(null)) kinds.push({ type: 'null' });
	return kinds.length === 1 ? kinds[0]! : { anyOf: kinds };
}

function readNamedType([first, ...others]: JsonValue[], place: string): JsonSchema | undefined {
	if (typeof first !== 'string' || others.some((other) => other !== first)) return undefined;
	return readPlaceholder(first, place.replace(/(\/0)+$/, ''));
}

function describeObjects(objects: JsonObject[], place: string, field: Field): JsonSchema {
	const samplesByName = new Map<string, JsonValue[]>();
	for (const [name, value] of objects.flatMap((object) => Object.entries(object))) {
		if (!samplesByName.get(name)?.push(value)) samplesByName.set(name, [value]);
	}
	if (samplesByName.has('__proto__')) {
		throw new LlmBatchInputError(
			`'${field}' uses the reserved name "__proto__" (at ${place || 'the top level'})`,
			'Rename that property',
		);
	}
	if (samplesByName.size === 0) return { type: 'object' };
	const entries = [...samplesByName];
	return {
		type: 'object',
		properties: Object.fromEntries(
			entries.map(([name, samples]) => [name, describe(samples, `${place}/${name}`, field)]),
		),
		required: entries
			.filter(([, samples]) => samples.length === objects.length)
			.map(([name]) => name),
		additionalProperties: false,
	};
}
