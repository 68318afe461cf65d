import type { JsonObject, JsonValue } from '../contract';
import { TYPE_NAMES } from './schema';

const meaning = (schema: JsonObject, ...names: string[]) =>
	names.map((name) => [name, schema] as const);

const formatted = (format: string, ...names: string[]) =>
	meaning({ type: 'string', format }, format, ...names);

const MEANINGS = new Map([
	...TYPE_NAMES.flatMap((type) => meaning({ type }, type)),
	...meaning({ type: 'string' }, 'text', 'str', 'enum'),
	...meaning({ type: 'integer' }, 'int'),
	...meaning({ type: 'number' }, 'float', 'double', 'decimal'),
	...meaning({ type: 'boolean' }, 'bool'),
	...meaning({ type: 'array' }, 'list'),
	...meaning({ type: 'object' }, 'dict'),
	...meaning({}, 'any'),
	...formatted('date'),
	...formatted('time'),
	...formatted('date-time', 'datetime'),
	...formatted('email'),
	...formatted('uri', 'url'),
	...formatted('uuid'),
]);

/**
 * The schema that a type means as people write it, such as `date`, `STRING`, `int[]`,
 * `string | null` or `["string", null]`. Undefined if it is no type.
 */
export function readType(written: JsonValue | undefined): JsonObject | undefined {
	const names = typeof written === 'string' ? written.split(/\|| or /) : written;
	if (!Array.isArray(names) || names.length === 0) return undefined;
	const kinds = names.map(readName);
	const types = [...new Set(kinds.map((kind) => kind?.type))];
	if (kinds.length === 1) return kinds[0];
	// Two kinds of text, as in `date | email`, do not fit in one schema.
	if (types.includes(undefined) || types.length < kinds.length) return undefined;
	return Object.assign({}, ...kinds, { type: types }) as JsonObject;
}

function readName(written: JsonValue): JsonObject | undefined {
	if (written !== null && typeof written !== 'string') return undefined;
	const name = String(written).trim().toLowerCase();
	const schema = MEANINGS.get(name.replace(/\[\]$/, ''));
	return schema && (name.endsWith('[]') ? { type: 'array', items: { ...schema } } : { ...schema });
}
