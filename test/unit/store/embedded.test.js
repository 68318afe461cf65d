const {
	mkdtempSync,
	readdirSync,
	readFileSync,
	rmSync,
	statSync,
	writeFileSync,
} = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { DAY, LlmBatchStoreError, cleanUp, openEmbeddedStore } = require('../../../src/batch');
const { createWorld, numbered } = require('../../support/job-world');
const { describeStore } = require('../../support/store-suite');

const root = mkdtempSync(join(tmpdir(), 'llm-batch-store-'));
let folder;
afterAll(() => rmSync(root, { recursive: true, force: true }));

const { open } = describeStore(() => {
	folder = join(mkdtempSync(join(root, 'test-')), 'llm-batch');
	return () => openEmbeddedStore(folder);
});

test('the files never hold the key, and hold no content once its retention is over', async () => {
	const world = await createWorld({ store: await open() });
	const onDisk = () =>
		readdirSync(folder)
			.map((name) => readFileSync(join(folder, name), 'latin1'))
			.join();
	await world.run(['Kept']);
	await world.run(
		numbered(20).map((row) => `Private ${row}`),
		{ retentionDays: 1 },
	);
	await world.run(['Also kept']);
	expect([onDisk().includes('Private'), onDisk().includes(world.vendor.apiKey)]).toEqual([
		true,
		false,
	]);
	world.pass(2 * DAY);
	await cleanUp(world.context);
	expect([onDisk().includes('Private'), onDisk().includes('Also kept')]).toEqual([false, true]);
	expect(statSync(folder).mode & 0o077).toBe(0);
});

test('a folder that cannot be made is reported with its name', async () => {
	writeFileSync(folder, '');
	const error = await open().catch((reason) => reason);
	expect(error).toBeInstanceOf(LlmBatchStoreError);
	expect(error.message).toContain(folder);
});
