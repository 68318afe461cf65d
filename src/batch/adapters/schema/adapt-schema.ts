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
import { describeRules, type Dialect } from './dialect';
import { unionOf, withNull } from './unions';

/** Merging `allOf` and unions copies schemas, so the copies are bounded. */
const MAX_CHARACTERS = 2_000_000;
const MAX_DEPTH = 100;

/** The schema is sound, but no vendor's strict mode can express it. */
class Inexpressible extends Error {}

/**
 * Rewrites a schema with an object root into a vendor's dialect. Null for one that leaves names or
 * types to the model, or that grows too large.
 */
export function adaptSchema(source: JsonSchema, dialect: Dialect): Schema | null {
	try {
		return new SchemaWalker(normalizeSchema(source), dialect).adaptRoot();
	} catch (error) {
		if (error instanceof Inexpressible) return null;
		throw error;
	}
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
		const root = flat && this.adaptType('object', flat);
		if (!root) throw unsatisfiable('');
		const $defs: Definitions = {};
		// Adapting one definition can add others, which this loop then reaches.
		for (const [name, definition] of this.referenced) {
			const adapted = this.adapt(definition);
			if (!adapted) throw unsatisfiable(`/$defs/${name}`);
			$defs[name] = adapted;
		}
		return this.referenced.size > 0 ? { ...root, $defs } : root;
	}

	/** Null where no value fits. */
	private adapt(schema: Schema): Schema | null {
		const { $ref, allOf, ...rest } = omit(schema, ...ANNOTATIONS);
		if (Object.keys(rest).length === 0) {
			if ($ref && !allOf)
				return this.refer(refName($ref), this.definitions[refName($ref)]!, schema);
			if (!$ref && allOf?.length === 1)
				return this.adapt({ ...allOf[0], ...omit(schema, 'allOf') });
		}
		if (this.inProgress.has(schema)) {
			// Merging has led back here, and only a reference can end the loop.
			const name = this.hoistedNames.get(schema) ?? `merged-${this.hoistedNames.size}`;
			this.hoistedNames.set(schema, name);
			return this.refer(name, schema, {});
		}
		this.spend(40);
		this.inProgress.add(schema);
		const flat = flattenSchema(schema, this.definitions);
		const adapted = flat && this.adaptFlat(flat);
		this.inProgress.delete(schema);
		return adapted;
	}

	private refer(name: string, definition: Schema, annotated: Schema): Schema {
		this.referenced.set(name, definition);
		return this.annotate({ $ref: refTo(name) }, annotated);
	}

	private adaptFlat(flat: Schema): Schema | null {
		const bare = omit(flat, ...ANNOTATIONS);
		const union = flat.anyOf ? 'anyOf' : 'oneOf';
		const shared = omit(bare, union);
		const types = typesOf(flat);
		let branches: (Schema | null)[];
		if (flat[union]) {
			// Each branch must stand alone, so it takes a copy of what the branches share.
			branches = flat[union].map((branch) =>
				this.adapt(Object.keys(shared).length > 0 ? { allOf: [shared, branch] } : branch),
			);
		} else {
			if (types.length === 0) throw new Inexpressible();
			branches = types.map((type) => this.adaptType(type, bare));
		}
		const possible = branches.filter((branch) => branch !== null);
		return possible.length > 0 ? this.annotate(unionOf(possible), flat) : null;
	}

	private adaptType(type: TypeName, flat: Schema): Schema | null {
		const applies = (keyword: string) => includesType([typeConstrainedBy(keyword) ?? type], type);
		const foreign = Object.keys(flat).filter((keyword) => !applies(keyword));
		const own = omit(flat, 'type', 'enum', ...foreign);
		const values = listedValues(flat)?.filter((value) => includesType([type], typeOfValue(value)));
		if (values?.length === 0) return null;
		if (type === 'null') return { type };
		if (values) own.enum = [...new Set(values)];
		// A range is the nearest thing to a list of numbers that the vendor does not take.
		if (
			values?.every((value) => typeof value === 'number') &&
			!this.dialect.keywords.enum?.(values)
		) {
			own.minimum ??= Math.min(...values);
			own.maximum ??= Math.max(...values);
		}
		if (type === 'object') return this.adaptObject(own);
		if (type === 'array') return this.adaptArray(own);
		return this.constrain({ type }, type === 'string' ? own : omit(own, 'format'));
	}

	private adaptObject(flat: Schema): Schema | null {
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
			this.spend(name.length + 40);
			const property = this.adapt(schema);
			if (!property && required.has(name)) return null;
			if (!property) continue;
			const asIs = required.has(name) || this.dialect.optionalProperties;
			properties[name] = asIs ? property : withNull(property);
		}

		const names = Object.keys(properties);
		const describesOtherNames = Object.keys({ ...patternProperties, ...extra }).length > 0;
		const needsMoreNames = names.length < Math.max(1, Number(flat.minProperties ?? 0));
		if (describesOtherNames || (needsMoreNames && extra !== false)) throw new Inexpressible();
		const object = {
			type: 'object',
			properties,
			required: this.dialect.optionalProperties ? [...required] : names,
			additionalProperties: false,
		};
		return this.constrain(
			object as Schema,
			omit(flat, 'properties', 'required', 'additionalProperties'),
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

	private adaptArray(flat: Schema): Schema | null {
		const { prefixItems = [], items } = flat;
		const rest = omit(flat, 'items', 'prefixItems');
		// A tuple's writer means no further items, unless "items" says what they are.
		const closed = items === false || (!items && prefixItems.length > 0);
		if (closed) rest.maxItems = Math.min(flat.maxItems ?? Infinity, prefixItems.length);
		if (prefixItems.length > 0) rest.prefixItems = prefixItems;
		const kinds = closed ? prefixItems : [...prefixItems, items ?? {}];
		const item = this.adapt(kinds.length === 1 ? kinds[0]! : { anyOf: kinds });
		if (!item) rest.maxItems = 0;
		return this.constrain({ type: 'array', items: item ?? { type: 'string' } }, rest);
	}

	/** Adds the constraints that the vendor takes, and tells the model of the others. */
	private constrain(adapted: Schema, constraints: Schema): Schema {
		const dropped: Schema = {};
		for (const [keyword, value] of Object.entries(omit(constraints, ...ANNOTATIONS))) {
			(this.dialect.keywords[keyword]?.(value) ? adapted : dropped)[keyword] = value;
		}
		this.spend(JSON.stringify(constraints).length);
		if (Object.keys(dropped).length > 0) {
			adapted.description = describeRules(dropped);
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

	private spend(characters: number): void {
		this.characters += characters;
		if (this.characters > MAX_CHARACTERS || this.inProgress.size > MAX_DEPTH)
			throw new Inexpressible();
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
