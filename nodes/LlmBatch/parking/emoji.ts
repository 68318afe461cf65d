/*
 * n8n reloads an execution of over 1 MiB in slices. An emoji is two UTF-16 units, and where a slice
 * ends between them both become U+FFFD. So those units are noted in ASCII, and put back afterwards.
 */
import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';

import { runDataOf } from '../runtime/executions';

/** An item's own JSON, which is still that object after reloading, and its fragile units in base64. */
export type EmojiNote = [json: IDataObject, units: string];

const FRAGILE = /[\ud800-\udfff\ufffd]/g;

/** Covers every node's items, as a loop's next round or a later expression may read any of them. */
export function noteEmoji(node: IExecuteFunctions): EmojiNote[] {
	const tasks = Object.values(runDataOf(node)?.resultData.runData ?? {}).flat();
	const items = tasks.flatMap(({ data }) => data?.main ?? []).concat([node.getInputData()]);
	return [...new Set(items.flat().map((item) => item?.json))].flatMap((json): EmojiNote[] => {
		try {
			const units = JSON.stringify(json ?? null).match(FRAGILE);
			return units ? [[json!, Buffer.from(units.join(''), 'utf16le').toString('base64')]] : [];
		} catch {
			// n8n can save an item that refers to itself, and JSON cannot.
			return [];
		}
	});
}

/** In place, since the nodes' items share these objects. */
export function restoreEmoji(notes: EmojiNote[]): void {
	for (const [json, noted] of notes) {
		const text = JSON.stringify(json);
		if (!text.includes('\ufffd')) continue;
		const units = Buffer.from(noted, 'base64').toString('utf16le');
		if (text.match(FRAGILE)!.length !== units.length) continue;
		let next = 0;
		const whole: unknown = JSON.parse(text.replace(FRAGILE, () => units[next++]!));
		for (const name of Object.keys(json)) delete json[name];
		Object.defineProperties(json, Object.getOwnPropertyDescriptors(whole));
	}
}
