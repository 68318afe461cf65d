// The fake vendor as a child process. It answers each message with its busy time since the last.
const { startVendor } = require('./harness');

startVendor().then((vendor) => {
	process.send({ apiKey: vendor.apiKey, baseUrl: vendor.apiUrl('openai') });
	process.on('message', () => {
		process.send(vendor.busyMs);
		vendor.busyMs = 0;
	});
	process.on('disconnect', () => process.exit());
});
