import { unescape } from 'node:querystring';

import type { JsonObject, JsonValue } from '../contract';
import { isObject, ownValue } from './json';
import { schemaError } from './schema';

export interface RefTarget {
	schema: JsonValue;
	place: string;
}

/** Finds what a `$ref` points to inside `root`: by JSON Pointer, `$anchor` or `$id`. */
export function createRefResolver(root: JsonObject): (ref: JsonValue, place: string) => RefTarget {
	const named = new Map<string, RefTarget>([['', { schema: root, place: '' }]]);
	const index = (schema: JsonValue, place: string): void => {
		if (typeof schema !== 'object' || schema === null) return;
		const { $id, $anchor, $dynamicAnchor } = schema as JsonObject;
		const anchor = $anchor ?? $dynamicAnchor;
		if (typeof $id === 'string') named.set($id.replace(/#$/, ''), { schema, place });
		if (typeof anchor === 'string') named.set(`#${anchor}`, { schema, place });
		for (const [key, child] of Object.entries(schema)) index(child, `${place}/${key}`);
	};
	index(root, '');

	return (ref, place) => {
		if (typeof ref !== 'string') {
			throw schemaError('has a "$ref" that is not text', place, 'Write it like "#/$defs/address"');
		}
		const [address = '', fragment = ''] = ref.split('#');
		const document = named.get(address);
		if (!document) {
			throw schemaError(
				`refers to another document, "${ref}"`,
				place,
				'Paste that schema under "$defs" and refer to it like "#/$defs/address"',
			);
		}
		const target = named.get(`#${fragment}`) ?? followPointer(document, fragment);
		if (!target) {
			throw schemaError(
				`refers to "${ref}", which is not there`,
				place,
				'Add that definition, or correct the "$ref"',
			);
		}
		return target;
	};
}

function followPointer(document: RefTarget, pointer: string): RefTarget | undefined {
	const [start, ...steps] = pointer.split('/');
	let schema: JsonValue | undefined = start === '' ? document.schema : undefined;
	for (const step of steps) {
		if (!isObject(schema) && !Array.isArray(schema)) return undefined;
		const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
		schema = ownValue(schema as JsonObject, key);
	}
	return schema === undefined ? undefined : { schema, place: document.place + pointer };
}
