import { jsonParse } from 'n8n-workflow';

import { toText } from '../../templates';

/** A file as Airtable, Baserow and others describe it. */
export interface Link {
	url: string;
	type?: string;
}

/** The entries of a list, of its JSON, or of text that `separator` splits. */
export function listEntries(value: unknown, separator: RegExp): Array<string | Link> {
	// A spreadsheet gives a list back as its JSON.
	const isJson = typeof value === 'string' && /^\s*[[{]/.test(value);
	const list: unknown = isJson ? jsonParse(value, { fallbackValue: value }) : value;
	return [list].flat(2).flatMap((entry): Array<string | Link> => {
		const file = Object(entry) as Record<string, unknown>;
		const { url } = file;
		if (typeof url === 'string') {
			const types = [file.type, file.mimeType, file.mime_type, file.mimetype].map(toText);
			return [{ url, type: types.find((type) => type.includes('/')) }];
		}
		const parts = typeof entry === 'string' ? entry.split(separator) : [toText(entry)];
		return parts.map((part) => part.trim()).filter(Boolean);
	});
}
