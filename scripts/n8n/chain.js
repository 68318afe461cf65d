/** Connects the nodes in a line, each from its first output. */
function chain(...nodes) {
	const links = nodes
		.slice(1)
		.map((next, i) => [nodes[i].name, { main: [[{ node: next.name, type: 'main', index: 0 }]] }]);
	return {
		nodes: nodes.map((node, i) => ({
			id: node.name,
			typeVersion: 1,
			position: [240 * i, 0],
			parameters: {},
			...node,
		})),
		connections: Object.fromEntries(links),
	};
}

module.exports = { chain };
