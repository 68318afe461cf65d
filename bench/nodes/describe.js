/** The description of a benchmark node with these text parameters. */
const describe = (name, parameters) => ({
	name,
	displayName: name,
	description: '',
	group: ['transform'],
	version: 1,
	defaults: { name },
	inputs: ['main'],
	outputs: ['main'],
	properties: parameters.map((each) => ({
		name: each,
		displayName: each,
		type: 'string',
		default: '',
	})),
});

module.exports = { describe };
