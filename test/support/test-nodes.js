// Small node types to put around the node under test. `runWorkflow` always knows them.

const nodeType = (name, properties, execute, inputs = ['main']) => ({
	description: {
		name,
		displayName: name,
		description: '',
		group: ['transform'],
		version: 1,
		defaults: { name },
		inputs,
		outputs: ['main'],
		properties: properties.map((property) => ({ displayName: property.name, ...property })),
	},
	execute,
});

const testNodeTypes = {
	/** Emits the items that the workflow was started with. */
	'test.source': nodeType(
		'source',
		[],
		async function () {
			return [this.getInputData()];
		},
		[],
	),

	/** Emits `{ value }` for each item, where the `value` parameter is usually an expression. */
	'test.sink': nodeType(
		'sink',
		[{ name: 'value', type: 'string', default: '' }],
		async function () {
			return [
				this.getInputData().map((_, item) => ({
					json: { value: this.getNodeParameter('value', item) },
					pairedItem: { item },
				})),
			];
		},
	),
};

module.exports = { nodeType, testNodeTypes };
