const fc = require('fast-check');

const { readJsonl } = require('../../../src/batch/adapters/http/read-jsonl');

async function linesOf(chunks, maxLineBytes) {
	const lines = [];
	for await (const block of readJsonl(chunks, maxLineBytes)) lines.push(...block.lines);
	return lines;
}

function cut(text, size) {
	const bytes = Buffer.from(text);
	const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => at * size);
	return starts.map((start) => bytes.subarray(start, start + size));
}

test('gives the same values wherever the chunks are cut', async () => {
	const text = fc.string({ unit: fc.constantFrom('a', '\u2028', '\u2029', '\r', '\n', 'é', '🎉') });
	await fc.assert(
		fc.asyncProperty(
			fc.array(text),
			fc.constantFrom('\n', '\r\n'),
			fc.integer({ min: 1, max: 40 }),
			async (values, ending, size) => {
				const file = values.map((value) => JSON.stringify(value) + ending).join('');
				expect((await linesOf(cut(file, size))).map((line) => JSON.parse(line))).toEqual(values);
			},
		),
		{ seed: 1 },
	);
});

test('drops a byte-order mark and keeps a last line with no line feed', async () => {
	expect(await linesOf(cut('\ufeff1\n2', 2))).toEqual(['1', '2']);
});

test.each([3, 100])('skips only a line over the limit, in chunks of %i', async (size) => {
	expect(await linesOf(cut('1\n123456789\n12345678\n', size), 8)).toEqual(['1', null, '12345678']);
});
