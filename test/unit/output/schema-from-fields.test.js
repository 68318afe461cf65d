const { schemaFromFields } = require('../../../src/batch/output');
const { check, inputError } = require('./builders');

const schema = schemaFromFields([
	{
		name: ' stars ',
		type: 'integer',
		allowedValues: [{ value: '1', description: 'Poor' }, { value: '5' }],
	},
	{ name: 'tags', type: 'list', description: 'Topics', allowedValues: [{ value: 'card' }] },
	{ name: 'due', type: 'date', required: false },
]);

test('types allowed values and shows their descriptions to the model', () => {
	expect(schema.properties.stars).toEqual({
		type: 'integer',
		enum: [1, 5],
		description: '1: Poor',
	});
	expect(schema.properties.tags.items.enum).toEqual(['card']);
});

test.each([[{}], [{ due: null }]])(
	'gives null for an optional field answered as %j',
	async (due) => {
		expect((await check(schema, { stars: 5, tags: [], ...due })).value).toEqual({
			stars: 5,
			tags: [],
			due: null,
		});
	},
);

test('refuses an answer with an impossible date', async () => {
	expect((await check(schema, { stars: 5, tags: [], due: '2027-02-30' })).message).toMatch(
		/"due".*date/,
	);
});

const allowing = (type, value) => [{ name: 'a', type, allowedValues: [{ value }] }];
test.each([
	[[], /No output field/],
	[[{ name: ' ', type: 'string' }], /field 1 has no name/],
	[[{ name: '__proto__', type: 'string' }], /reserved/],
	[
		[
			{ name: 'a', type: 'string' },
			{ name: 'a ', type: 'date' },
		],
		/Two output fields/,
	],
	[[{ name: 'a', type: 'toString' }], /unknown type/],
	[allowing('integer', '1.5'), /"1.5"/],
	[allowing('number', ''), /allowed value ""/],
	[allowing('date', '2027-02-30'), /"2027-02-30"/],
	[allowing('boolean', 'yes'), /"yes"/],
])('refuses %j', (fields, message) => {
	expect(() => schemaFromFields(fields)).toThrow(inputError(message));
});
