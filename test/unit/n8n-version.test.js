const { assertSupported } = require('../../nodes/LlmBatch/runtime/n8n-version');

test.each([
	['1.123.0', '22.16.0'],
	['2.0.0', '24.0.0'],
	['10.1.0', '24.0.0'],
])('n8n %s on Node.js %s is taken', (n8n, nodeJs) => {
	expect(() => assertSupported(n8n, nodeJs)).not.toThrow();
});

test.each([
	['1.122.5', '24.0.0'],
	['1.99.1', '24.0.0'],
	['0.236.0', '24.0.0'],
	['1.123.81', '20.19.0'],
	['2.41.1', '22.9.0'],
])('n8n %s on Node.js %s is refused by name', (n8n, nodeJs) => {
	expect(() => assertSupported(n8n, nodeJs)).toThrow(`this is n8n ${n8n} on Node.js ${nodeJs}`);
});
