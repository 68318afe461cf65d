const { stubbedAdapter, submit } = require('./helpers');

test('Azure creates the batch only once the upload is processed', async () => {
	const statuses = ['pending', 'running', 'processed'];
	const adapter = await stubbedAdapter('azure', (url) =>
		Response.json({ id: 'a', status: url.endsWith('/files/a') ? statuses.shift() : 'pending' }),
	);
	let left;
	await submit(adapter, ['Hi'], {
		model: 'm',
		beforeCreate: async () => void (left = statuses.length),
	});
	expect(left).toBe(0);
});
