const { stubbedAdapter } = require('./helpers');

test('a list that never advances is not taken for a whole one', async () => {
	const adapter = await stubbedAdapter('groq', () =>
		Response.json({ data: [{ id: 'a' }], has_more: true }),
	);
	await expect(adapter.findOrphanedBatch('k', 'f', 0)).rejects.toThrow('cannot be read to its end');
});

test('a gateway is not searched without an upload id, since it would prove nothing', async () => {
	const adapter = await stubbedAdapter('custom', () => Response.json({ data: [] }));
	await expect(adapter.findOrphanedBatch('k', 'f', 0)).rejects.toThrow('only by its upload');
});
