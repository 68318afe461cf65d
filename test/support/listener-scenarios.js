// Which listener hears of which job. It rests on the store's queries, so it runs on every store.
const { HOUR, MINUTE, listenOnce, markAwaited } = require('../../src/batch');

function describeListeners(createWorld) {
	describe('listeners', () => {
		let world, heard, rowCount;
		beforeEach(async () => {
			[world, heard, rowCount] = [await createWorld(), [], 0];
		});

		const submit = (options, origin) =>
			world.submit(
				[`Row ${++rowCount}.`],
				{ channel: 'news', ...options },
				{ detached: true, ...origin },
			);

		/** Starts a listener, and gives the function that lets a minute pass and makes one round. */
		async function start(key, { context = world.context, outcome, ...changes } = {}) {
			const listener = {
				...{ key, workflowId: key, channel: 'news', startedAt: world.clock.time + MINUTE },
				announce: async ({ jobId }) => (heard.push([key, jobId]), outcome),
				onStrayJobs: async () => void heard.push([key, 'strays']),
				onFault: (_, error) => heard.push(error),
				...changes,
			};
			const round = () => (world.pass(MINUTE), listenOnce(context, listener, new Set()));
			await round();
			return round;
		}

		test('a job from the editor is neither announced nor advanced', async () => {
			const round = await start('a');
			await world.plan(['draft'], { channel: 'news' }, { detached: true, fromEditor: true });
			const published = await submit();
			await round();
			expect(heard).toEqual([['a', published]]);
			expect(world.vendor.billed.has('draft')).toBe(false);
		});

		test('two that are live each hear of a job, also when one is back from a restart later', async () => {
			const [a] = [await start('a'), await start('b')];
			await a();
			const jobId = await submit();
			world.pass(HOUR);
			await start('b');
			await world.deliver(jobId);
			await start('a');
			expect(heard).toEqual(['b', 'a'].map((key) => [key, jobId]));
		});

		test('one that replaces another hears only of what is new, and so does the first when it is back', async () => {
			const first = await submit();
			await start('a');
			const second = await submit();
			await start('b');
			const third = await submit();
			await start('a');
			await start('b');
			expect(heard).toEqual([
				['a', first],
				['b', second],
				['a', third],
			]);
		});

		test('one that is switched to a channel does not hear of what was announced there', async () => {
			await start('b', { channel: 'other' });
			const jobId = await submit();
			await start('a');
			await start('b');
			expect(heard).toEqual([['a', jobId]]);
		});

		test('a replacement leaves a job to an announcement under way, unless that has died', async () => {
			const jobId = await submit();
			await start('a', { announce: () => Promise.reject('killed') });
			world.pass(-MINUTE / 2);
			const round = await start('b');
			expect(heard).toEqual(['killed']);
			await round();
			expect(heard).toEqual(['killed', ['b', jobId]]);
		});

		test('a refused job is offered again only with other settings, or to a replacement', async () => {
			const jobId = await submit();
			await start('a', { settings: 'wrong', outcome: 'refused' });
			await start('a', { settings: 'wrong', outcome: 'refused' });
			expect(heard).toHaveLength(1);
			await start('a', { settings: 'still wrong', outcome: 'refused' });
			await start('b');
			await start('a', { settings: 'right' });
			expect(heard).toEqual(['a', 'a', 'b'].map((key) => [key, jobId]));
		});

		describe('with another credential', () => {
			const startOther = async () => start('a', { context: await world.connect({ account: 'b' }) });

			test('is told once of stray jobs, and gets them with the right credential', async () => {
				const jobIds = [await submit()];
				const round = await startOther();
				expect(heard).toEqual([]);
				await round();
				jobIds.push(await submit());
				await round();
				await (
					await startOther()
				)();
				expect(heard.splice(0)).toEqual([['a', 'strays']]);
				await start('a');
				expect(heard).toEqual(jobIds.map((jobId) => ['a', jobId]));
			});

			test('is told once the listener that followed them is gone', async () => {
				await start('replaced');
				const round = await startOther();
				await submit();
				await round();
				expect(heard).toEqual([]);
				world.pass(2 * MINUTE);
				await round();
				expect(heard).toEqual([['a', 'strays']]);
			});

			test('is not told after a restart while the listener that follows them is still starting', async () => {
				await start('slow');
				await submit();
				world.pass(HOUR);
				await (
					await startOther()
				)();
				expect(heard).toEqual([]);
			});

			test.each([
				['is of another channel', () => submit({ channel: 'other' })],
				['is from the editor', () => submit({}, { fromEditor: true })],
				['is not left running', () => submit({}, { detached: false })],
				['is waited for', async () => markAwaited(world.context, await submit())],
				['was collected', async () => world.deliver(await submit())],
				[
					'was announced',
					() =>
						submit()
							.then(() => start('b'))
							.then(() => world.pass(HOUR)),
				],
				[
					'has a listener of its own',
					async () => {
						world.vendor.hold = true;
						await submit();
						await start('b', { intervalMs: HOUR });
					},
				],
			])('is not told of a job that %s', async (_, arrange) => {
				await arrange();
				await (
					await startOther()
				)();
				expect(heard.filter(([key]) => key === 'a')).toEqual([]);
			});
		});
	});
}

module.exports = { describeListeners };
