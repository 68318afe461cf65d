import type { JsonSchema } from '../../contract';
import { flattenSchema } from '../../output/flatten-schema';
import { ownValue } from '../../output/json';
import { ANNOTATIONS, CONSTRAINED_TYPES, typeConstrainedBy } from '../../output/keywords';
import { normalizeSchema, unsatisfiable } from '../../output/normalize-schema';
import {
	declaredTypes,
	includesType,
	listedValues,
	omit,
	refName,
	refTo,
	typeOfValue,
	type Definitions,
	type Schema,
	type TypeName,
} from '../../output/schema';
import { UnsupportedSchemaError, type Dialect } from './dialect';
import { unionOf, withNull } from './unions';

/** Merging `allOf` and unions copies schemas, so the copies are bounded. */
const MAX_CHARACTERS = 2_000_000;
const MAX_DEPTH = 100;

/** Rewrites a schema with an object root into a vendor's dialect. */
export function adaptSchema(source: JsonSchema, dialect: Dialect): Schema {
	return new SchemaWalker(normalizeSchema(source), dialect).adaptRoot();
}

class SchemaWalker {
	private readonly definitions: Definitions;
	/** The definitions that the adapted schema refers to. */
	private readonly referenced = new Map<string, Schema>();
	private readonly inProgress = new Set<Schema>();
	private readonly hoistedNames = new Map<Schema, string>();
	private characters = 0;

	constructor(
		private readonly root: Schema,
		private readonly dialect: Dialect,
	) {
		this.definitions = root.$defs ?? {};
	}

	adaptRoot(): Schema {
		const flat = flattenSchema(this.root, this.definitions);
		const root = flat && this.adaptType('object', flat, '');
		if (!root) throw unsatisfiable('');
		const $defs: Definitions = {};
		// Adapting one definition can add others, which this loop then reaches.
		for (const [name, definition] of this.referenced) {
			const adapted = this.adapt(definition, `/$defs/${name}`);
			if (!adapted) throw unsatisfiable(`/$defs/${name}`);
			$defs[name] = adapted;
		}
		return this.referenced.size > 0 ? { ...root, $defs } : root;
	}

	/** Null where no value fits. */
	private adapt(schema: Schema, place: string): Schema | null {
		const { $ref, allOf, ...rest } = omit(schema, ...ANNOTATIONS);
		if (Object.keys(rest).length === 0) {
			if ($ref && !allOf)
				return this.refer(refName($ref), this.definitions[refName($ref)]!, schema);
			if (!$ref && allOf?.length === 1)
				return this.adapt({ ...allOf[0], ...omit(schema, 'allOf') }, place);
		}
		if (this.inProgress.has(schema)) {
			// Merging has led back here, and only a reference can end the loop.
			const name = this.hoistedNames.get(schema) ?? `merged-${this.hoistedNames.size}`;
			this.hoistedNames.set(schema, name);
			return this.refer(name, schema, {});
		}
		this.spend(40, place);
		this.inProgress.add(schema);
		const flat = flattenSchema(schema, this.definitions);
		const adapted = flat && this.adaptFlat(flat, place);
		this.inProgress.delete(schema);
		return adapted;
	}

	private refer(name: string, definition: Schema, annotated: Schema): Schema {
		this.referenced.set(name, definition);
		return this.annotate({ $ref: refTo(name) }, annotated);
	}

	private adaptFlat(flat: Schema, place: string): Schema | null {
		const bare = omit(flat, ...ANNOTATIONS);
		const union = flat.anyOf ? 'anyOf' : 'oneOf';
		const shared = omit(bare, union);
		const types = typesOf(flat);
		let branches: (Schema | null)[];
		if (flat[union]) {
			// Each branch must stand alone, so it takes a copy of what the branches share.
			branches = flat[union].map((branch, index) =>
				this.adapt(
					Object.keys(shared).length > 0 ? { allOf: [shared, branch] } : branch,
					`${place}/${union}/${index}`,
				),
			);
		} else if (types.length > 0) {
			branches = types.map((type) => this.adaptType(type, bare, place));
		} else {
			this.requireFreeForm(
				'a value of any type',
				place,
				'Give it a "type", and give every list its "items"',
			);
			branches = [this.constrain({}, bare, place)];
		}
		const possible = branches.filter((branch) => branch !== null);
		return possible.length > 0 ? this.annotate(unionOf(possible), flat) : null;
	}

	private adaptType(type: TypeName, flat: Schema, place: string): Schema | null {
		const applies = (keyword: string) => includesType([typeConstrainedBy(keyword) ?? type], type);
		const foreign = Object.keys(flat).filter((keyword) => !applies(keyword));
		const own = omit(flat, 'type', 'enum', ...foreign);
		const values = listedValues(flat)?.filter((value) => includesType([type], typeOfValue(value)));
		if (values?.length === 0) return null;
		if (type === 'null') return { type };
		if (values) own.enum = [...new Set(values)];
		if (type === 'object') return this.adaptObject(own, place);
		if (type === 'array') return this.adaptArray(own, place);
		return this.constrain({ type }, type === 'string' ? own : omit(own, 'format'), place);
	}

	private adaptObject(flat: Schema, place: string): Schema | null {
		const { additionalProperties: extra, patternProperties = {} } = flat;
		const required = new Set(flat.required);
		const listed = { ...flat.properties };
		if (extra !== false) {
			for (const [name, schema] of this.conditionalProperties(flat))
				listed[name] = ownValue(listed, name) ?? schema;
		}
		for (const name of required) listed[name] = ownValue(listed, name) ?? (extra || {});

		const properties: Definitions = {};
		for (const [name, schema] of Object.entries(listed)) {
			this.spend(name.length + 40, place);
			const property = this.adapt(schema, `${place}/properties/${name}`);
			if (!property && required.has(name)) return null;
			if (!property) continue;
			const asIs = required.has(name) || this.dialect.optionalProperties;
			properties[name] = asIs ? property : withNull(property);
		}

		const valueSchemas = Object.values(patternProperties);
		if (extra && Object.keys(extra).length > 0) valueSchemas.push(extra);
		const names = Object.keys(properties);
		const needsMoreNames = names.length < Math.max(1, Number(flat.minProperties ?? 0));
		let additionalProperties: Schema | boolean = false;
		if (valueSchemas.length > 0 || (needsMoreNames && extra !== false)) {
			this.requireFreeForm(
				'an object with free-form names',
				place,
				'List its "properties", or ask for a list of objects that each have a name and a value',
			);
			additionalProperties =
				valueSchemas.length === 0 ||
				(this.adapt({ anyOf: valueSchemas }, `${place}/additionalProperties`) ?? false);
		}
		const object = {
			type: 'object',
			properties,
			required: this.dialect.optionalProperties ? [...required] : names,
			additionalProperties,
		};
		return this.constrain(
			object as Schema,
			omit(flat, 'properties', 'required', 'additionalProperties'),
			place,
		);
	}

	/** Properties that only a condition names. Closing the object must not shut them out. */
	private conditionalProperties(flat: Schema): [string, Schema][] {
		const { anyOf = [], oneOf = [], allOf = [], dependentSchemas = {} } = flat;
		const parts = [flat, ...allOf].flatMap((part) => [part.then ?? {}, part.else ?? {}]);
		const named = [...parts, ...anyOf, ...oneOf, ...Object.values(dependentSchemas)].flatMap(
			(part) => Object.entries(flattenSchema(part, this.definitions)?.properties ?? {}),
		);
		const byName = [...Map.groupBy(named, ([name]) => name)];
		return byName.map(([name, entries]) => [name, { anyOf: entries.map(([, schema]) => schema) }]);
	}

	private adaptArray(flat: Schema, place: string): Schema | null {
		const { prefixItems = [], items } = flat;
		const rest = omit(flat, 'items', 'prefixItems');
		// A tuple's writer means no further items, unless "items" says what they are.
		const closed = items === false || (!items && prefixItems.length > 0);
		if (closed) rest.maxItems = Math.min(flat.maxItems ?? Infinity, prefixItems.length);
		const array: Schema = { type: 'array' };

		if (this.dialect.tuples && prefixItems.length > 0) {
			const positions = prefixItems.map((item, index) =>
				this.adapt(item, `${place}/prefixItems/${index}`),
			);
			if (positions.includes(null)) return null;
			array.prefixItems = positions as Schema[];
			if (items) array.items = this.adapt(items, `${place}/items`) ?? {};
			return this.constrain(array, rest, place);
		}
		if (prefixItems.length > 0) rest.prefixItems = prefixItems;
		const kinds = closed ? prefixItems : [...prefixItems, items ?? {}];
		const item = this.adapt(kinds.length === 1 ? kinds[0]! : { anyOf: kinds }, `${place}/items`);
		if (!item) rest.maxItems = 0;
		return this.constrain({ ...array, items: item ?? { type: 'string' } }, rest, place);
	}

	/** Adds the constraints that the vendor takes, and tells the model of the others. */
	private constrain(adapted: Schema, constraints: Schema, place: string): Schema {
		const dropped: Schema = {};
		for (const [keyword, value] of Object.entries(omit(constraints, ...ANNOTATIONS))) {
			(this.dialect.keywords[keyword]?.(value) ? adapted : dropped)[keyword] = value;
		}
		this.spend(JSON.stringify(constraints).length, place);
		if (Object.keys(dropped).length > 0) {
			adapted.description = `Must also satisfy this JSON Schema: ${JSON.stringify(dropped)}`;
		}
		return this.annotate(adapted, constraints);
	}

	private annotate(
		adapted: Schema,
		{ title, description, examples, default: fallback }: Schema,
	): Schema {
		const lines = [
			description ?? title,
			fallback !== undefined && fallback !== null && `Default: ${JSON.stringify(fallback)}`,
			examples !== undefined && `Examples: ${JSON.stringify(examples)}`,
			adapted.description,
		].filter(Boolean);
		if (lines.length === 0) return adapted;
		const described = adapted.$ref && !this.dialect.describedRefs ? { anyOf: [adapted] } : adapted;
		const text = lines.join('\n');
		this.characters += text.length;
		return { ...described, description: text };
	}

	private requireFreeForm(what: string, place: string, remedy: string): void {
		if (this.dialect.freeForm) return;
		throw new UnsupportedSchemaError(
			this.dialect,
			`${what} (at ${place || 'the top level'})`,
			remedy,
		);
	}

	private spend(characters: number, place: string): void {
		this.characters += characters;
		if (this.characters <= MAX_CHARACTERS && this.inProgress.size <= MAX_DEPTH) return;
		throw new UnsupportedSchemaError(
			this.dialect,
			`this schema: it grows too large once its "allOf" and unions are merged (at ${place.slice(0, 200)})`,
			'Use fewer of them, or write each alternative out in full',
		);
	}
}

/** The declared types, or else those that the listed values or the keywords imply. Null is last. */
function typesOf(flat: Schema): TypeName[] {
	const constrained = Object.keys(flat).map(typeConstrainedBy);
	const implied = CONSTRAINED_TYPES.filter((type) => constrained.includes(type));
	const types = new Set(declaredTypes(flat) ?? flat.enum?.map(typeOfValue) ?? implied);
	if (types.has('number')) types.delete('integer');
	if (types.delete('null')) types.add('null');
	return [...types];
}
