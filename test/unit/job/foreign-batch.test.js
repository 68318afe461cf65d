const { readResults } = require('../../../src/batch');
const { answerFor } = require('../../fake-vendor');
const { createWorld, numbered, readAll, statusesOf } = require('../../support/job-world');

test.each(['openai', 'anthropic', 'gemini'])(
	"%s: a batch made elsewhere is collected by the vendor's id",
	async (provider) => {
		const world = await createWorld({ provider });
		const { id } = world.vendor.addForeignBatch({ vendor: provider, prompts: numbered(12) });
		expect(await world.wait(id)).toMatchObject({ terminalReason: 'succeeded', requestCount: 12 });
		const rows = await readAll(world.context, id, { offset: 1 });
		expect(rows.map(({ output }) => output)).toEqual(numbered(11, 1).map(answerFor));
		await expect(world.wait(`${id}0`)).rejects.toThrow(/neither a job ID nor a batch/);
	},
);

describe("a vendor's own batch", () => {
	// The length is kept, since the adapter itself refuses a download that is too short.
	const overwrite = (line, character) => character.repeat(Buffer.byteLength(line));

	async function foreign(count) {
		const world = await createWorld();
		const prompts = numbered(count);
		const { id } = world.vendor.addForeignBatch({ vendor: 'openai', prompts });
		return { world, id, prompts };
	}

	test('is downloaded again after a download with broken lines', async () => {
		const { world, id, prompts } = await foreign(5);
		world.vendor.fault({
			on: 'download',
			mangle: (lines) => lines.map((line, at) => (at < 2 ? line : overwrite(line, 'x'))),
		});
		expect((await world.rows(id)).map(({ output }) => output)).toEqual(prompts.map(answerFor));
	});

	test('ends with a missing row for each line that stays broken or absent', async () => {
		const { world, id } = await foreign(5);
		const mangle = (lines) => lines.map((line, at) => (at < 2 ? overwrite(line, 'x '[at]) : line));
		world.vendor.fault({ on: 'download', times: 99, mangle });
		const rows = await world.rows(id);
		expect(statusesOf(rows)).toEqual(['success', 'success', 'success', 'missing', 'missing']);
		expect(rows[4].metadata).toMatchObject({ customId: null, index: null, batchId: id });
		expect(world.calls('download')).toHaveLength(2);
	});

	test('comes in slices', async () => {
		const { world, id } = await foreign(1200);
		const slices = await Array.fromAsync(readResults(world.context, id, { offset: 100 }));
		expect(slices.map(({ length }) => length)).toEqual([1000, 100]);
	});
});
