const { createAdapter } = require('../../../src/batch/registry');

const connect = (name) => createAdapter(name, { apiKey: 'key', baseUrl: 'https://llm.test' });

test('a batch at the limits passes, and one past them is refused with the figures', async () => {
	const adapter = await connect('openai');
	const full = { requestCount: 50_000, byteLength: 200e6, longestCustomId: 'i'.repeat(64) };
	const validate = (change) => () => adapter.validateRequests({ ...full, ...change });
	expect(validate({})).not.toThrow();
	expect(validate({ requestCount: 0 })).toThrow('no requests');
	expect(validate({ requestCount: 50_001 })).toThrow('50001 requests, and the limit is 50000');
	expect(validate({ byteLength: 200e6 + 1 })).toThrow('200.000001 MB, and the limit is 200 MB');
	expect(validate({ longestCustomId: 'i'.repeat(65) })).toThrow('65 characters');
	expect(() => adapter.checkCustomIdLength('k'.repeat(62), 10)).not.toThrow();
	expect(() => adapter.checkCustomIdLength('k'.repeat(62), 11)).toThrow('65 characters');
});

test('id length is checked with the key and size of the batch', async () => {
	const adapter = await connect('openai');
	const check = jest.spyOn(adapter, 'checkCustomIdLength');
	adapter.validateRequests({ requestCount: 250, byteLength: 1000, longestCustomId: 'key-100' });
	expect(check).toHaveBeenCalledWith('key', 250);
});
