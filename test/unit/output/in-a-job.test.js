const { estimateJob } = require('../../../src/batch');
const { createWorld, numbered, statusesOf } = require('../../support/job-world');
const { inputError, text } = require('./builders');

const json = (schema) => ({ output: { kind: 'json', schema } });

test('a slip in the schema stops a new job and its estimate before any call', async () => {
	const world = await createWorld();
	const input = [numbered(2), json({ type: 'object', propertes: { label: text } })];
	await expect(world.plan(...input)).rejects.toEqual(inputError(/"propertes"/));
	await expect(estimateJob(world.context, world.input(...input))).rejects.toEqual(
		inputError(/"propertes"/),
	);
	expect(world.vendor.calls).toEqual([]);
});

test.each(['openai', 'anthropic', 'gemini', 'mistral'])(
	'%s: shorthand and a pattern that is only described make a job that runs',
	async (provider) => {
		const world = await createWorld({ provider });
		const value = { items: ['pen'], due: '2027-01-31', price: '1.50' };
		world.vendor.answer = () => ({ text: `<think>Hm</think>Here: ${JSON.stringify(value)}` });
		const schema = { items: ['string'], due: 'date', price: { ...text, pattern: '^(?!0)' } };
		const { rows } = await world.run(numbered(1), json(schema));
		expect(rows[0].output).toEqual(value);
	},
);

test('no row has a character that a database refuses', async () => {
	const world = await createWorld();
	const replies = {
		'Row 0.': { text: '{"a\\u0000": "b\\u0000"}' },
		'Row 1.': { text: 'No\0' },
		'Row 2.': { error: { status: 400, message: 'Bad\0 \ud83d' } },
	};
	world.vendor.answer = ({ prompt }) => replies[prompt];
	const { rows } = await world.run(numbered(3), json({ type: 'object' }));
	expect(statusesOf(rows)).toEqual(['success', 'invalid_output', 'error']);
	expect(JSON.stringify(rows)).not.toMatch(/\\u0000|\\ud83d/);
});
