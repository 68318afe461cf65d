import { declaredTypes, type Schema } from '../../output/schema';

const isPlainScalar = ({ type, enum: values }: Schema) =>
	!values && typeof type === 'string' && type !== 'object' && type !== 'array';

/** A schema for any one of the branches, in the shortest form that every vendor takes. */
export function unionOf(branches: Schema[]): Schema {
	const spread = branches.flatMap((branch) =>
		branch.anyOf && Object.keys(branch).length === 1 ? branch.anyOf : [branch],
	);
	const distinct = [...new Map(spread.map((branch) => [JSON.stringify(branch), branch])).values()];
	const [first = {}, second] = distinct;
	if (!second) return first;
	if (
		distinct.length === 2 &&
		second.type === 'null' &&
		first.type !== 'null' &&
		isPlainScalar(first)
	) {
		return { ...first, type: [...declaredTypes(first)!, 'null'] };
	}
	return { anyOf: distinct };
}

export const isUnion = (schema: Schema) => schema.anyOf !== undefined || Array.isArray(schema.type);

function isNullable(schema: Schema): boolean {
	return (declaredTypes(schema)?.includes('null') || schema.anyOf?.some(isNullable)) ?? false;
}

export function withNull(schema: Schema): Schema {
	if (isNullable(schema)) return schema;
	if (schema.anyOf) return { ...schema, anyOf: [...schema.anyOf, { type: 'null' }] };
	const { description, ...rest } = schema;
	return { ...unionOf([rest, { type: 'null' }]), ...(description && { description }) };
}

export function withoutNull(schema: Schema): Schema {
	if (Array.isArray(schema.type)) return { ...schema, type: schema.type[0] };
	const others = schema.anyOf?.filter(({ type }) => type !== 'null');
	if (others?.length !== 1) return schema;
	const description = [schema.description, others[0]!.description].filter(Boolean).join('\n');
	return { ...others[0], ...(description && { description }) };
}
