const { isObject } = require('../wire/json');

const NAMED = ['properties', '$defs', 'definitions'];
const UNNAMED = ['items', 'prefixItems', 'anyOf', 'oneOf', 'allOf', 'additionalProperties'];

/** The schema that a local reference points to, if there is one. */
function resolveRef(root, ref) {
	if (!/^#(\/|$)/.test(ref)) return undefined;
	return ref
		.split('/')
		.slice(1)
		.map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'))
		.reduce((node, step) => node?.[step], root);
}

function* childrenOf(node) {
	for (const keyword of NAMED) {
		for (const [name, child] of Object.entries(node[keyword] ?? {})) yield { keyword, name, child };
	}
	for (const keyword of UNNAMED) {
		for (const child of [node[keyword]].flat()) if (isObject(child)) yield { keyword, child };
	}
}

/** Every schema within `node`, with its path and the number of objects around it. */
function* walk(node, path = '#', depth = 0) {
	yield { node, path, depth };
	if (!isObject(node)) return;
	for (const { keyword, name, child } of childrenOf(node)) {
		const step = name === undefined ? keyword : `${keyword}/${name}`;
		yield* walk(child, `${path}/${step}`, depth + (keyword === 'properties' ? 1 : 0));
	}
}

/** Whether a schema contains itself, through the properties that `follows(parent, name)` allows. */
function isRecursive(root, follows = () => true) {
	const cleared = new Set();
	function visit(node, ancestors) {
		if (!isObject(node) || cleared.has(node)) return false;
		if (ancestors.includes(node)) return true;
		const next = [...childrenOf(node)]
			.filter(
				({ keyword, name }) =>
					name === undefined || (keyword === 'properties' && follows(node, name)),
			)
			.map(({ child }) => child);
		if (node.$ref) next.push(resolveRef(root, node.$ref));
		const found = next.some((child) => visit(child, [...ancestors, node]));
		cleared.add(node);
		return found;
	}
	return visit(root, []);
}

module.exports = { resolveRef, walk, isRecursive };
