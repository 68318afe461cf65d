import type { JsonObject } from '../contract';
import { entriesOf, fieldsOf, isObject } from './json';

/** Rewrites one schema's keywords from older drafts and OpenAPI into draft 2020-12. */
export function upgradeKeywords(source: JsonObject): JsonObject {
	const { nullable, dependencies, additionalItems, $recursiveRef, $dynamicRef, ...schema } = source;

	// Within a single document these mean the same as a plain reference.
	const dynamicRef = $recursiveRef ?? $dynamicRef;
	if (dynamicRef) schema.$ref ??= dynamicRef;

	if (Array.isArray(schema.items)) {
		if (schema.items.length > 0) schema.prefixItems = schema.items;
		if (additionalItems === undefined) delete schema.items;
		else schema.items = additionalItems;
	}

	for (const [flag, bound] of [
		['exclusiveMinimum', 'minimum'],
		['exclusiveMaximum', 'maximum'],
	] as const) {
		if (schema[flag] === true && schema[bound] !== undefined) {
			schema[flag] = schema[bound];
			delete schema[bound];
		} else if (typeof schema[flag] === 'boolean') delete schema[flag];
	}

	for (const [name, dependency] of Object.entries(isObject(dependencies) ? dependencies : {})) {
		const keyword = Array.isArray(dependency) ? 'dependentRequired' : 'dependentSchemas';
		schema[keyword] = { ...(schema[keyword] as JsonObject), [name]: dependency };
	}

	if (offersNull(schema)) listNull(schema);
	return nullable === true ? allowNull(schema) : schema;
}

function offersNull({ type, anyOf, oneOf }: JsonObject): boolean {
	if (type) return Array.isArray(type) && type.length > 1 && type.includes('null');
	return entriesOf(anyOf ?? oneOf).some((branch) => fieldsOf(branch).type === 'null');
}

/** Whoever allows the type null means the value too, although a list without it rules it out. */
function listNull(schema: JsonObject): void {
	const values = schema.const === undefined ? schema.enum : [schema.const];
	if (!Array.isArray(values) || values.includes(null)) return;
	schema.enum = [...values, null];
	delete schema.const;
}

function allowNull(schema: JsonObject): JsonObject {
	if (['$ref', 'allOf', 'anyOf', 'oneOf', 'const'].some((keyword) => keyword in schema)) {
		const { description, ...rest } = schema;
		return { ...(description ? { description } : {}), anyOf: [rest, { type: 'null' }] };
	}
	if (schema.type) schema.type = [...new Set([schema.type, 'null'].flat())];
	listNull(schema);
	return schema;
}
