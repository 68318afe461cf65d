import type { Schema } from './schema';

export function memoize<Result>(compute: (schema: Schema) => Result): (schema: Schema) => Result {
	const results = new Map<Schema, Result>();
	return (schema) => {
		if (!results.has(schema)) results.set(schema, compute(schema));
		return results.get(schema)!;
	};
}
