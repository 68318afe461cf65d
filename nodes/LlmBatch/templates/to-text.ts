import { isObject, isRecord } from './path';

/** The ISO form of a Date, a Luxon value or anything else that is one string in JSON. */
function asScalar(value: Record<string, unknown>): string | undefined {
	// A row's Luxon date comes back from n8n's sandbox as a bare copy of its internals.
	if (value.isLuxonDateTime && typeof value.ts === 'number' && isRecord(value)) {
		return new Date(value.ts).toISOString();
	}
	const json: unknown = typeof value.toJSON === 'function' ? value.toJSON.call(value) : undefined;
	return typeof json === 'string' ? json : undefined;
}

/** The text of an expression that stands alone. */
export function toText(value: unknown): string {
	if (typeof value === 'string') return value;
	if (isObject(value)) return asScalar(value) ?? JSON.stringify(value);
	return (value as number | boolean | null | undefined)?.toString() ?? '';
}

/** Whether n8n would write `[object Object]` for this value amid text. */
export function holdsObject(value: unknown): boolean {
	if (Array.isArray(value)) return value.some(holdsObject);
	return isObject(value) && (isRecord(value) || asScalar(value) === undefined);
}

/** The text of plain data amid other text, where n8n joins a list of scalars with commas. */
export function toInlineText(value: unknown): string {
	return Array.isArray(value) && !holdsObject(value) ? value.join(',') : toText(value);
}
