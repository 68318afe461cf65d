import { nearestName } from '../util/nearest-name';
import { refName, schemaError, type Schema } from './schema';

/** Refuses a required name that none of the schemas for the same object lists as a property. */
export function checkRequiredNames(root: Schema): void {
	const checked = new Set<Schema>();

	function check(schemas: Schema[], place: string): void {
		if (schemas.every((schema) => checked.has(schema))) return;
		// Iterating a set also reaches what is added meanwhile.
		const parts = new Set(schemas);
		for (const part of parts) for (const other of forSameValue(part, root)) parts.add(other);
		for (const schema of schemas) checked.add(schema);

		const properties = Map.groupBy(
			[...parts].flatMap((part) => Object.entries(part.properties ?? {})),
			([name]) => name,
		);
		checkObject([...parts], [...properties.keys()], place);
		for (const [name, entries] of properties) {
			check(
				entries.map(([, schema]) => schema),
				`${place}/properties/${name}`,
			);
		}
		for (const keyword of ['items', 'additionalProperties'] as const) {
			check(
				[...parts].flatMap((part) => (part[keyword] ? [part[keyword]] : [])),
				`${place}/${keyword}`,
			);
		}
		for (const { prefixItems = [] } of parts) {
			prefixItems.forEach((item, index) => check([item], `${place}/prefixItems/${index}`));
		}
	}

	check([root], '');
}

function forSameValue(schema: Schema, root: Schema): Schema[] {
	const { $ref, allOf = [], anyOf = [], oneOf = [], dependentSchemas = {} } = schema;
	const target = $ref ? root.$defs![refName($ref)] : undefined;
	const others = [target, schema.if, schema.then, schema.else, ...Object.values(dependentSchemas)];
	return [...allOf, ...anyOf, ...oneOf, ...others.filter((other) => other !== undefined)];
}

function checkObject(parts: Schema[], listed: string[], place: string): void {
	if (listed.length === 0) return;
	const required = new Set(parts.flatMap((part) => part.required ?? []));
	const takesOthers = parts.some((part) => part.additionalProperties || part.patternProperties);
	const optional = listed.filter((name) => !required.has(name));
	for (const name of required) {
		if (listed.includes(name)) continue;
		const meant = nearestName(name, optional);
		if (!meant && takesOthers) continue;
		throw schemaError(
			`requires "${name}", ${meant ? `probably for "${meant}"` : 'which "properties" does not list'}`,
			place,
			meant
				? `Write "${meant}" in "required"`
				: 'Add it to "properties", or take it out of "required"',
		);
	}
}
