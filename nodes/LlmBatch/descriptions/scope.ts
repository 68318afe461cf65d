import type { INodeProperties } from 'n8n-workflow';

export type Operation = 'run' | 'submit' | 'wait' | 'getResults' | 'cancel' | 'list' | 'estimate';

export const WITH_REQUESTS: Operation[] = ['run', 'submit', 'estimate'];

/** Shows the fields only where one of the node's top-level parameters has one of these values. */
export function shownFor(
	parameter: string,
	values: string[],
	fields: INodeProperties[],
): INodeProperties[] {
	return fields.map(({ displayOptions, ...field }) => ({
		...field,
		displayOptions: { ...displayOptions, show: { [parameter]: values, ...displayOptions?.show } },
	}));
}

export function optionsField(options: INodeProperties[]): INodeProperties {
	return {
		displayName: 'Options',
		name: 'options',
		type: 'collection',
		placeholder: 'Add option',
		default: {},
		options: options.toSorted((a, b) => a.displayName.localeCompare(b.displayName, 'en')),
	};
}
