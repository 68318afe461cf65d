const { webhookRows } = require('./nodes');
const { until } = require('./scene');

/** Two published workflows: one submits the rows posted to it, and the other's trigger follows. */
async function followChannel({ flow }, llm, ...downstream) {
	const channel = 'tickets';
	const submitter = await flow([...webhookRows(), llm.submit({ channel })]);
	const follower = await flow([llm.trigger({ channel }), ...downstream]);
	return { submitter: await submitter.publish(), follower: await follower.publish() };
}

/** Waits for the trigger to have fired `count` times and no more. Gives those runs, oldest first. */
async function firings(flow, count) {
	const fired = await until(`the trigger to fire ${count} times`, async () => {
		const executions = (await flow.own()).filter(({ mode }) => mode === 'trigger');
		return executions.length >= count && executions;
	});
	expect(fired).toHaveLength(count);
	const ids = fired.map(({ id }) => id).sort((a, b) => a - b);
	return await Promise.all(ids.map(flow.ended));
}

module.exports = { firings, followChannel };
