const { existsSync, globSync, readFileSync } = require('node:fs');
const { dirname, join } = require('node:path');

const root = join(__dirname, '../../..');
const LIBRARY = 'src/batch';

/** Each import within the library as `[importer, imported]`, those of types and lazy ones included. */
const imports = globSync(`${LIBRARY}/**/*.ts`, { cwd: root }).flatMap((file) => {
	const source = readFileSync(join(root, file), 'utf8');
	return Array.from(source.matchAll(/(?:from |import\()'(\.[^']*?)(?:\.js)?'/g), ([, path]) => {
		const target = join(dirname(file), path);
		return [file, existsSync(join(root, `${target}.ts`)) ? `${target}.ts` : `${target}/index.ts`];
	});
});

function findCycle(edges) {
	const edgesFrom = Map.groupBy(edges, ([from]) => from);
	const cleared = new Set();
	function visit(node, path) {
		if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
		if (cleared.has(node)) return undefined;
		cleared.add(node);
		const targets = (edgesFrom.get(node) ?? []).map(([, to]) => to);
		return targets.map((to) => visit(to, [...path, node])).find(Boolean);
	}
	return [...edgesFrom.keys()].map((node) => visit(node, [])).find(Boolean);
}

/** The import as one between two files or folders that lie side by side. */
function betweenSiblings(paths) {
	const [from, to] = paths.map((path) => path.split('/'));
	const depth = from.findIndex((name, at) => name !== to[at]) + 1;
	return [from, to].map((names) => names.slice(0, depth).join('/'));
}

test("there is no import cycle among the library's files and folders", () => {
	expect(imports.length).toBeGreaterThan(200);
	expect(findCycle(imports.map(betweenSiblings))).toBeUndefined();
});
