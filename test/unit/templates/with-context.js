const { chain, runWorkflow } = require('../../support/engine');
const { nodeType } = require('../../support/test-nodes');

/**
 * Calls `use` with the context of a node running in n8n's engine, and returns its result.
 * The rows come from a node named Sheet, through the nodes in `between`.
 */
async function withContext({ parameters = {}, between = [], ...options }, use) {
	let outcome;
	const probe = nodeType('probe', [], async function () {
		Object.assign(this.node.parameters, parameters);
		outcome = (async () => await use(this))();
		await outcome;
		return [[]];
	});
	const { error } = await runWorkflow({
		workflow: chain({ name: 'Sheet', type: 'test.source' }, ...between, {
			name: 'Probe',
			type: 'test.probe',
		}),
		nodeTypes: { 'test.probe': probe },
		...options,
	});
	if (!outcome) throw error;
	return await outcome;
}

/** Counts the calls that reach n8n's evaluator. */
function countEvaluations(context) {
	const spy = jest.spyOn(context.workflow.expression.expression, 'resolveSimpleParameterValue');
	return () => spy.mock.calls.length;
}

module.exports = { countEvaluations, withContext };
