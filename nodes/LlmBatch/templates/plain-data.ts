import { isSafeObjectProperty } from 'n8n-workflow';
import { canHoldField, isObject, isRecord, type Path } from './path';

/** Returned where only n8n can say what an expression gives. */
export const ASK_N8N = Symbol('ask n8n');

/** Deeper data is left to n8n, which also keeps a circular row from overflowing the stack. */
const MAX_DEPTH = 32;

/** n8n blocks some names, reserves others, and prefers an inherited member to a row's own. */
export function isOrdinaryKey(key: string): boolean {
	if (key === '$' || key.startsWith('__')) return false;
	return !(key in Object.prototype) && isSafeObjectProperty(key);
}

/** Whether the value is JSON through and through, so that it crosses n8n's sandbox unchanged. */
export function isPlainData(value: unknown, depth = 0): boolean {
	if (typeof value === 'string' || typeof value === 'boolean') return true;
	if (value === null || value === undefined) return true;
	if (!isObject(value)) return Number.isFinite(value);
	if (depth === MAX_DEPTH) return false;
	if (Array.isArray(value)) return value.every((entry) => isPlainData(entry, depth + 1));
	if (!isRecord(value)) return false;
	for (const key in value) {
		if (!isOrdinaryKey(key) || !isPlainData(value[key], depth + 1)) return false;
	}
	return true;
}

/** Follows a path of ordinary keys. Like n8n, it gives `undefined` below a missing field. */
export function readPlainData(row: unknown, path: Path): unknown {
	let value = row;
	for (const key of path) {
		if (value === null || value === undefined) return undefined;
		if (!canHoldField(value, key)) return ASK_N8N;
		value = value[key];
	}
	return isPlainData(value) ? value : ASK_N8N;
}
