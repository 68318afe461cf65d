// Scenes that rest on n8n's own evaluator and on libraries that load lazily, for each n8n version.
const { tinyDocx } = require('../../support/tiny-docx');
const { manualTrigger, readFiles } = require('./nodes');
const { jsonOf } = require('./rows');

const rowInputScenes = {
	async "row input: a Word file's text is sent, whatever the file is called"(scene) {
		const files = await scene.writeFiles({ 'letter.bin': tinyDocx('Dear Ada') });
		const run = (await scene.nodesFor()).run({ binaryPropertyName: 'data' }, { prompt: 'Read' });
		await (await scene.flow([manualTrigger(), readFiles(files), run])).run();

		expect([...scene.vendor.billed.keys()]).toEqual([expect.stringContaining('Dear Ada')]);
	},

	async 'row input: a slip in an expression is refused, and a cell that breaks one fails its row'(
		scene,
	) {
		const llm = await scene.nodesFor();
		const rows = [{ text: 5 }, { text: 'one' }];
		const runWith = async (prompt) =>
			await (await scene.editorFlow(rows, [llm.run({}, { prompt })])).run();

		const slip = await runWith('=Say {{ $json.text.toUppercase() }}');
		expect(slip.error.message).toContain('toUppercase is not a function');
		const [broken] = jsonOf(
			await runWith("=Say {{ $('Rows').item.json.text.toUpperCase() }}"),
			'Run',
		);
		expect(broken.llmBatch.error).toContain('toUpperCase is not a function');
		expect([...scene.vendor.billed.keys()]).toEqual(['Say ONE']);

		await runWith("={{ DateTime.fromISO('2024-05-06T07:08:09Z').toUTC() }}");
		expect([...scene.vendor.billed.keys()]).toContain('2024-05-06T07:08:09.000Z');
	},
};

module.exports = { rowInputScenes };
