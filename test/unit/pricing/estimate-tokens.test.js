const {
	estimateAttachmentTokens,
	estimateInputTokens,
	estimateTextTokens,
} = require('../../../src/batch/pricing');

test('counts four ASCII characters, or one CJK character, as a token', () => {
	expect(['', 'word'.repeat(10), '語'.repeat(10)].map(estimateTextTokens)).toEqual([0, 10, 10]);
});

test('counts every message of a request', () => {
	expect(
		estimateInputTokens({
			prompt: 'word',
			systemPrompt: 'word',
			turns: [{ role: 'user', content: 'word' }],
		}),
	).toBe(15);
});

test('sizes a PDF by its bytes, up to a cap', () => {
	expect([1, 500_000, 1e9, null].map((bytes) => estimateAttachmentTokens('pdf', bytes))).toEqual([
		2000, 20_000, 1_200_000, 10_000,
	]);
});
