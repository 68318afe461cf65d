import type { IExecuteFunctions } from 'n8n-workflow';

import { COMMON_FROM_ROWS, nearestName } from '../../../../src/batch';
import { excerpt, type Check, type Finding } from '../../templates';
import { listEntries } from './list-entries';

export const BETWEEN_FIELDS = /[,;\n]/;

export const isPattern = (name: string) => name.includes('*');

/** The binary fields that a name stands for, where `*` is any text, with `file_2` before `file_10`. */
export function matchFields(name: string, fields: string[]): string[] {
	if (!isPattern(name)) return fields.filter((field) => field === name);
	const parts = name.split(/\*+/).map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, '\\$&'));
	const pattern = new RegExp(`^${parts.join('.*')}$`, 's');
	return fields
		.filter((field) => pattern.test(field))
		.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** What to do about a name that is no binary field. */
export function adviseOnField(name: string, fields: string[]): string {
	if (name.length > 60 || name.startsWith('data:')) {
		return "'Attachment Fields' takes the name of a binary field, such as data, and not a file's content. A Convert to File node turns base64 into such a field.";
	}
	if (/^https?:/i.test(name)) return "A URL belongs in 'Attachment URLs'.";
	const nearest = nearestName(name, fields);
	if (nearest !== undefined) return `Did you mean '${nearest}'?`;
	return fields.length > 0
		? `Name one of these in 'Attachment Fields': ${excerpt(fields.join(', '), 200)}.`
		: "Check 'Attachment Fields', and that the node before passes its files on.";
}

/** Checks 'Attachment Fields' where it is the same for every row. */
export function checkBinaryFields(node: IExecuteFunctions, value: unknown): Check {
	const names = listEntries(value, BETWEEN_FIELDS).filter((entry) => typeof entry === 'string');
	if (names.length === 0) return { givesContent: false, findings: [] };
	const items = node.getInputData();
	const fields = [...new Set(items.flatMap(({ binary }) => Object.keys(binary ?? {})))];
	const matched = new Set(names.flatMap((name) => matchFields(name, fields)));
	const spare = fields.filter((field) => !matched.has(field));

	const findings = names.flatMap((name): Finding[] => {
		if (matchFields(name, fields).length > 0) return [];
		const message = `names the binary field '${excerpt(name, 40)}', which no row has`;
		const remedy = adviseOnField(name, spare);
		if (spare.length > 0 && matched.size === 0) return [{ kind: 'slip', message, remedy }];
		// A pattern allows for rows with no file. A row or two that lack theirs fail as rows.
		if (isPattern(name)) return [{ kind: 'doubt', message, remedy }];
		return items.length >= COMMON_FROM_ROWS ? [{ kind: 'slip', message, remedy }] : [];
	});
	return { givesContent: matched.size > 0, findings };
}
