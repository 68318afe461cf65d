const { chain } = require('../../../scripts/n8n');
const { answerFor } = require('../../fake-vendor');
const nodes = require('../support/nodes');
const rowChecks = require('../support/rows');
const { PARK, until } = require('../support/scene');
const { forEach } = require('../support/side-by-side');

const { connect, editorRows, lookBack, manualTrigger, readFiles, stock, webhookRows } = nodes;
const { expectAnswered, expectBilled, expectDelivered, jsonOf, makeRows } = rowChecks;

const rows = makeRows(4);

const WAYS = {
	Run: (llm) => [llm.run(PARK)],
	Wait: (llm) => [llm.submit(), llm.wait(PARK), llm.getResults()],
};

/** Starts a flow while the vendor holds its batches, and resolves to its id once it has parked. */
async function park(vendor, flow, posted) {
	vendor.hold = true;
	const id = await (posted ? flow.post(posted) : flow.start());
	await flow.parked();
	return id;
}

/** Parks it, lets the vendor finish, and resolves to the ended execution. */
async function parkAndResume(vendor, flow) {
	const id = await park(vendor, flow);
	vendor.release();
	return await flow.ended(id);
}

module.exports = {
	...forEach(
		[
			['Run', 'the editor'],
			['Run', 'a webhook'],
			['Wait', 'the editor'],
			['Wait', 'a webhook'],
		],
		([way, source]) => `${way} from ${source} parks, and finishes after a kill in its sleep`,
		async ({ vendor, nodesFor, editorFlow, webhookFlow, nextCheck, crash }, [way, source]) => {
			const steps = WAYS[way](await nodesFor());
			const posted = source === 'a webhook' && rows;
			const flow = await (posted ? webhookFlow(steps) : editorFlow(rows, steps));
			const id = await park(vendor, flow, posted);
			await nextCheck();
			await flow.parked();
			await crash({ whileDown: () => vendor.release() });

			expectDelivered(await flow.ended(id), rows);
			expectBilled(vendor, rows);
		},
	),

	...forEach(
		[
			['Run', 'get'],
			['Run', 'download'],
			['Wait', 'download'],
		],
		([way, call]) => `${way} finishes after a kill in the middle of a wake-up's ${call} call`,
		async ({ vendor, nodesFor, webhookFlow, crash }, [way, call]) => {
			const flow = await webhookFlow(WAYS[way](await nodesFor('anthropic')));
			const id = await park(vendor, flow, rows);
			vendor.release();
			await vendor.fault({ on: call, hang: true, times: Infinity }).hit;
			await crash({ whileDown: () => vendor.clearFaults() });

			expectDelivered(await flow.ended(id), rows);
			expectBilled(vendor, rows);
			expect((await flow.all()).map(({ status }) => status)).toContain('crashed');
		},
	),

	async 'Run parks on each turn of a loop, with a kill between them'(scene) {
		const { vendor } = scene;
		const loop = stock('Loop', 'splitInBatches', 3, { batchSize: 2 });
		const llm = await scene.nodesFor();
		const workflow = chain(...editorRows(rows), loop, lookBack(), llm.run(PARK));
		delete workflow.connections.After;
		connect(workflow, 'Loop', 1, 'Run');
		connect(workflow, 'Run', 0, 'Loop');
		const flow = await scene.flow(workflow);
		const id = await park(vendor, flow);
		vendor.finishAll();
		await until('the second turn', () => vendor.batches.length === 2);
		await flow.parked();
		await scene.crash({ whileDown: () => vendor.release() });

		expectDelivered(await flow.ended(id), rows);
		expectBilled(vendor, rows);
	},

	async 'Run parks inside a sub-workflow, and its caller gets the rows after a kill'(scene) {
		const { vendor } = scene;
		const start = stock('Start', 'executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' });
		const sub = await scene.flow([start, (await scene.nodesFor()).run(PARK)]);
		await sub.publish();
		const workflowId = { __rl: true, mode: 'id', value: sub.id };
		const flow = await scene.webhookFlow([stock('Call', 'executeWorkflow', 1.2, { workflowId })]);
		vendor.hold = true;
		const id = await flow.post(rows);
		await flow.parked(1);
		await sub.parked();
		await scene.nextCheck();
		await sub.parked();
		await scene.crash({ whileDown: () => vendor.release() });

		expectDelivered(await flow.ended(id), rows);
		expectBilled(vendor, rows);
	},

	...forEach(
		Object.keys(WAYS),
		(way) => `after a parked ${way}, each row still has its own file`,
		async ({ vendor, nodesFor, flow, writeFiles }, way) => {
			const files = await writeFiles({ 'a.txt': 'first', 'b.txt': 'second' });
			const steps = WAYS[way](await nodesFor());
			steps[0].parameters.prompt = '={{ $json.fileName }}';
			const read = stock('Read', 'extractFromFile', 1, {
				operation: 'text',
				options: { keepSource: 'json' },
			});
			const workflow = await flow([manualTrigger(), readFiles(files), ...steps, read]);
			const execution = await parkAndResume(vendor, workflow);

			expect(execution.error).toBeUndefined();
			expect(
				jsonOf(execution, 'Read').toSorted((a, b) => a.data.localeCompare(b.data)),
			).toMatchObject([
				{ data: 'first', output: answerFor('a.txt') },
				{ data: 'second', output: answerFor('b.txt') },
			]);
		},
	),

	...forEach(
		Object.keys(WAYS),
		(way) => `after a parked ${way}, a failed row leaves by the error output with its own fields`,
		async ({ vendor, nodesFor, flow }, way) => {
			const error = { status: 400, message: 'Not this one' };
			vendor.answer = ({ prompt }) => (prompt === rows[2].text ? { error } : undefined);
			const steps = WAYS[way](await nodesFor());
			const last = Object.assign(steps.at(-1), { onError: 'continueErrorOutput' });
			const failed = lookBack('Rows', 'text', 'Failed');
			const workflow = chain(...editorRows(rows), ...steps, lookBack(), failed);
			delete workflow.connections.After;
			connect(workflow, last.name, 1, 'Failed');
			const execution = await parkAndResume(vendor, await flow(workflow));

			expectDelivered(execution, rows.toSpliced(2, 1));
			expect(jsonOf(execution, 'Failed')).toMatchObject([
				{
					...rows[2],
					paired: rows[2].text,
					error: expect.stringContaining('Not this one'),
					details: { status: 'error' },
				},
			]);
		},
	),

	async 'rows and options that look like expressions stay text through a parked Run'(scene) {
		const tricky = [{ text: '{{ 1+1 }}' }, { text: '={{ 1+1 }}' }, { text: '=1+1' }].map((row) => ({
			...row,
			field: '={{ 2+2 }}',
		}));
		const options = { ...PARK, outputField: '={{ $json.field }}', metadataField: '{{ 3+3 }}' };
		const flow = await scene.editorFlow(tricky, [(await scene.nodesFor()).run(options)]);
		const execution = await parkAndResume(scene.vendor, flow);

		expect(jsonOf(execution, 'Run')).toEqual(
			tricky.map((row) => ({
				...row,
				'={{ 2+2 }}': answerFor(row.text),
				'{{ 3+3 }}': expect.objectContaining({ status: 'success' }),
			})),
		);
		expectBilled(scene.vendor, tricky);
	},

	async 'a job item that looks like an expression stays text through a parked Wait'(scene) {
		scene.vendor.hold = true;
		const batch = scene.vendor.addForeignBatch({ prompts: ['a'], hold: true });
		const item = { jobId: batch.id, note: '={{ 1+1 }}' };
		const flow = await scene.flow([...editorRows([item]), (await scene.nodesFor()).wait(PARK)]);
		const execution = await parkAndResume(scene.vendor, flow);

		expect(jsonOf(execution, 'Wait')).toMatchObject([{ ...item, status: 'ended' }]);
	},

	async 'an outage while parked is ridden out'(scene) {
		const { vendor } = scene;
		const flow = await scene.editorFlow(rows, [(await scene.nodesFor()).run(PARK)]);
		const id = await park(vendor, flow);
		vendor.outage = true;
		await until('a refused check', () => vendor.calls.some(({ status }) => status === 503));
		await flow.parked();
		vendor.outage = false;
		await scene.crash({ whileDown: () => vendor.release() });

		expectDelivered(await flow.ended(id), rows);
		expectBilled(vendor, rows);
	},

	...forEach(
		['stopWorkflow', 'continueRegularOutput'],
		(onError) => `a key revoked while parked fails clearly (${onError}), and a rerun buys nothing`,
		async ({ vendor, nodesFor, webhookFlow }, onError) => {
			const flow = await webhookFlow([{ ...(await nodesFor()).run(PARK), onError }]);
			const id = await park(vendor, flow, rows);
			const { apiKey } = vendor;
			vendor.apiKey = 'another-key';
			vendor.release();
			const failed = await flow.ended(id);

			if (onError === 'stopWorkflow') {
				expect(failed.status).toBe('error');
				expect(failed.error.message).toMatch(/key/i);
				expect(failed.error.description).toContain('What was bought is kept');
			} else {
				const llmBatch = { status: 'error', error: expect.stringMatching(/key.*is kept/is) };
				expect(jsonOf(failed, 'After')).toMatchObject(
					rows.map((row) => ({ ...row, paired: row.text, output: null, llmBatch })),
				);
			}
			vendor.apiKey = apiKey;
			expectDelivered(await flow.call(rows), rows);
			expectBilled(vendor, rows);
		},
	),

	...forEach(
		[false, true],
		(cancels) => `the timeout ends a parked wait, and ${cancels ? 'cancels' : 'leaves'} the batch`,
		async ({ vendor, nodesFor, editorFlow }, cancelOnTimeout) => {
			const options = { ...PARK, timeoutHours: 0.018, cancelOnTimeout };
			const flow = await editorFlow(rows, [(await nodesFor()).run(options)]);
			const { error } = await flow.ended(await park(vendor, flow));

			expect(error.message).toContain("did not end within its 'Timeout (Hours)'");
			expect(vendor.batches).toMatchObject([
				{ status: cancelOnTimeout ? 'cancelled' : 'in_progress' },
			]);
		},
	),

	async 'a stopped execution sends no further wave, and its purchases stay collectable'(scene) {
		const { n8n, vendor } = scene;
		vendor.answer = ({ prompt, attempt }) =>
			prompt === rows[3].text && attempt === 1 ? { error: { status: 500 } } : undefined;
		const llm = await scene.nodesFor();
		const flow = await scene.webhookFlow([llm.run(PARK)]);
		const id = await park(vendor, flow, rows);
		await n8n.stopExecution(id);
		vendor.release();
		await flow.idle();

		expect(vendor.batches).toHaveLength(1);
		const stopped = await n8n.getExecution(id);
		expect(stopped.status).toBe('canceled');
		const job = { jobId: stopped.customData.llmBatchJob };
		const collect = await scene.flow([...editorRows([job]), llm.getResults({ rowsSoFar: true })]);
		expectAnswered(jsonOf(await collect.run(), 'Get Results'), rows.slice(0, 3));

		expectDelivered(await flow.call(rows), rows);
		expectBilled(vendor, rows);
	},

	async 'a workflow that saves no executions leaves none of its rows in ours'(scene) {
		const { n8n, vendor } = scene;
		const secret = makeRows(2, 'confidential');
		const settings = { saveDataSuccessExecution: 'none', saveDataErrorExecution: 'none' };
		const sink = await scene.openSink();
		const steps = [...webhookRows(), (await scene.nodesFor()).run(PARK), sink.node];
		const flow = await (await scene.flow(steps, settings)).publish();
		await park(vendor, flow, secret);
		vendor.release();
		await until('the rows', () => sink.received.length === secret.length);
		await flow.idle();

		expectAnswered(
			sink.received.toSorted((a, b) => a.id - b.id),
			secret,
		);
		const kept = await Promise.all((await flow.all()).map(({ id }) => n8n.getExecution(id)));
		expect(JSON.stringify(kept)).not.toMatch(/confidential/);
	},

	async "an editor that saves no executions leaves none of Wait's items in ours"(scene) {
		const { n8n, vendor } = scene;
		const batch = vendor.addForeignBatch({ prompts: ['a'], hold: true });
		const sink = await scene.openSink();
		const start = editorRows([{ jobId: batch.id, note: 'confidential' }]);
		const steps = [...start, (await scene.nodesFor()).wait(PARK), sink.node];
		const flow = await scene.flow(steps, { saveManualExecutions: false });
		await park(vendor, flow);
		vendor.release();
		await until('the job item', () => sink.received.length === 1);
		await flow.idle();

		const kept = await Promise.all((await flow.all()).map(({ id }) => n8n.getExecution(id)));
		expect(JSON.stringify(kept).includes('confidential')).toBe(false);
	},

	async "progress shows in the custom data of the workflow's executions"(scene) {
		const { n8n, vendor } = scene;
		const flow = await scene.webhookFlow([(await scene.nodesFor()).run(PARK)]);
		const id = await park(vendor, flow, rows);
		vendor.progress(vendor.batches[0].id, 3);
		// n8n saves custom data a moment after the status.
		const { customData } = await until('the custom data', async () => {
			const execution = await n8n.getExecution(id);
			return execution.customData.llmBatchJob && execution;
		});
		expect(customData).toEqual({
			llmBatchJob: expect.stringMatching(/^job_/),
			llmBatchProgress: 'in progress: 0 of 4 rows finished',
		});

		const [newest] = await flow.all();
		await until('the progress to move', async () => {
			const { llmBatchProgress } = (await n8n.getExecution(newest.id)).customData;
			return llmBatchProgress === 'in progress: 3 of 4 rows finished';
		});
		const metadata = [{ key: 'llmBatchJob', value: customData.llmBatchJob, exactMatch: true }];
		const found = await n8n.listExecutions({ metadata });
		expect(found.map((each) => each.id)).toEqual(expect.arrayContaining([id, newest.id]));
	},

	async '`n8n execute` holds a wait that would otherwise park'(scene) {
		const { n8n, vendor } = scene;
		const flow = await scene.editorFlow(rows, [(await scene.nodesFor()).run(PARK)]);
		await scene.crash();
		// Shorter than the pause between checks, and longer than the first checks take.
		vendor.durationMs = 45_000;
		await n8n.cli('execute', `--id=${flow.id}`);

		const executions = await flow.all();
		expect(executions).toMatchObject([{ mode: 'cli' }]);
		expectDelivered(await n8n.getExecution(executions[0].id), rows);
	},
};
