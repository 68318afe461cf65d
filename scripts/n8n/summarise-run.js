/**
 * Picks each node's last run out of an execution's data. `outputs.Name[0]` holds the items on
 * that node's first output, and `hints.Name` its hints.
 */
function summariseRun(data) {
	const { runData = {}, error } = data?.resultData ?? {};
	const byNode = (pick) =>
		Object.fromEntries(Object.entries(runData).map(([name, runs]) => [name, pick(runs.at(-1))]));
	return {
		error,
		outputs: byNode((task) => task?.data?.main ?? []),
		hints: byNode((task) => task?.hints ?? []),
		data,
	};
}

module.exports = { summariseRun };
