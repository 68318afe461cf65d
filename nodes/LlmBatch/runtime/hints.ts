import type { IExecuteFunctions } from 'n8n-workflow';

export function addHint(
	node: IExecuteFunctions,
	message: string,
	type: 'info' | 'warning' = 'info',
) {
	// The editor shows hints as HTML, and they may quote a field name or a vendor.
	const text = message.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
	node.addExecutionHints({ message: text, type, location: 'outputPane' });
}

export const formatCount = (count: number) => count.toLocaleString('en-US');
