import type { JsonValue } from '../contract';
import { flattenSchema } from './flatten-schema';
import { isObject, ownValue } from './json';
import { memoize } from './memoize';
import { allSchemas, takesUnlistedNames, type Schema } from './schema';

/**
 * Where no property is required, any object fits, also one that answers another question. The check
 * gives the listed names of an object that has other names alone.
 */
export function createFieldCheck(root: Schema): (value: JsonValue) => string[] | undefined {
	const isOpen = (part: Schema) =>
		part.properties && !part.required?.length && part.additionalProperties !== false;
	if (!allSchemas(root).some(isOpen)) return () => undefined;

	const definitions = root.$defs ?? {};
	/** Null for a union, unless it only adds null. */
	const shapeOf = memoize((schema): Schema | null => {
		const flat = flattenSchema(schema, definitions);
		const branches = (flat?.anyOf ?? flat?.oneOf)?.filter(({ type }) => type !== 'null');
		if (!branches) return flat;
		return branches.length === 1 && !flat?.properties ? shapeOf(branches[0]!) : null;
	});

	function check(value: JsonValue, schema?: Schema | false): string[] | undefined {
		const shape = schema && typeof value === 'object' && shapeOf(schema);
		if (!shape) return undefined;
		if (Array.isArray(value)) {
			for (const [index, item] of value.entries()) {
				const missing = check(item, shape.prefixItems?.[index] ?? shape.items);
				if (missing) return missing;
			}
		}
		if (!isObject(value) || !shape.properties) return undefined;

		let [listed, unlisted] = [0, 0];
		for (const name in value) {
			const property = ownValue(shape.properties, name);
			if (property) listed++;
			else unlisted++;
			const missing = check(value[name]!, property);
			if (missing) return missing;
		}
		if (listed > 0 || unlisted === 0 || takesUnlistedNames(shape)) return undefined;
		const names = Object.keys(shape.properties);
		return names.length > 0 ? names : undefined;
	}

	return (value) => check(value, root);
}
