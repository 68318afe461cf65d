import type { IExecuteFunctions } from 'n8n-workflow';

/**
 * The named options that are set, read once from one item. Reading `options` whole would also run
 * the expressions of those that vary by row.
 */
export function readOptions(
	node: IExecuteFunctions,
	fields: readonly { name: string }[],
	itemIndex = 0,
): Record<string, unknown> {
	const raw = node.getNodeParameter('options', 0, {}, { rawExpressions: true });
	const names = fields.map(({ name }) => name).filter((name) => name in raw);
	return Object.fromEntries(
		names.map((name) => [
			name,
			node.getNodeParameter(`options.${name}`, itemIndex, null) ?? undefined,
		]),
	);
}

/** A resource locator keeps its value one level down; a workflow written by hand may not. */
export function locatorPath(node: IExecuteFunctions, name: string): string {
	const raw = node.getNodeParameter(name, 0, '', { rawExpressions: true });
	return typeof raw === 'object' && raw !== null ? `${name}.value` : name;
}
