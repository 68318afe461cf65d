import type { INodeProperties } from 'n8n-workflow';

export const waitUntilField: INodeProperties = {
	displayName: 'Wait Until',
	name: 'waitUntil',
	type: 'options',
	noDataExpression: true,
	options: [
		{ name: 'The Job Ends', value: 'ended' },
		{ name: 'Now', value: 'now', description: 'Check once and go on, whether or not it has ended' },
	],
	default: 'ended',
};

export const waitOptions: INodeProperties[] = [
	{
		displayName: 'Cancel on Timeout',
		name: 'cancelOnTimeout',
		type: 'boolean',
		default: false,
		description: "Whether to cancel the job when 'Timeout (Hours)' is reached",
	},
	{
		displayName: 'Poll Interval (Seconds)',
		name: 'pollSeconds',
		type: 'number',
		typeOptions: { minValue: 1 },
		default: 10,
		description: 'The first pause between checks. It grows to 5 minutes.',
	},
	{
		displayName: 'Timeout (Hours)',
		name: 'timeoutHours',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 72,
		description: 'When to stop waiting. The job can still be collected afterwards.',
	},
	{
		displayName: 'Wait Mode',
		name: 'waitMode',
		type: 'options',
		options: [
			{ name: 'Park', value: 'park', description: 'Holds no worker and survives a restart' },
			{
				name: 'Always Park',
				value: 'parkAlways',
				description:
					"In any sub-workflow too. Its caller must use 'Run once with all items', and must not look rows up in earlier nodes.",
			},
			{
				name: 'Hold',
				value: 'hold',
				description: 'Keeps the execution running, for a webhook that must answer',
			},
		],
		default: 'park',
	},
];
