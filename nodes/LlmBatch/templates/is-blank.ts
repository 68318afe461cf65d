import { isObject, isRecord } from './path';

/** Google Sheets adds this field to every row, also to an empty one. */
export const ROW_NUMBER = 'row_number';

const VISIBLE = /\S/;

/** 0, false and dates are content. A list or an object is blank when all it holds is. */
export function isBlank(value: unknown): boolean {
	if (typeof value === 'string') return !VISIBLE.test(value);
	if (!isObject(value)) return value === null || value === undefined;
	if (Array.isArray(value)) return value.every(isBlank);
	if (!isRecord(value)) return false;
	for (const key in value) if (key !== ROW_NUMBER && !isBlank(value[key])) return false;
	return true;
}
