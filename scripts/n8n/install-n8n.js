const { existsSync, readdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { cachedFolder } = require('../lib/cached-folder');
const { node24, root } = require('../lib/paths');
const { run } = require('../lib/run');

/** The two ends of the range that the node supports. */
const N8N_VERSIONS = { oldest: '1.123.81', newest: '2.41.1' };

/** The `node` dev dependency brings its headers, which saves node-gyp a download. */
function headerSettings() {
	const packages = join(root, 'node_modules/node/node_modules');
	const folder = (existsSync(packages) ? readdirSync(packages) : [])
		.map((name) => join(packages, name))
		.find((path) => existsSync(join(path, 'include/node')));
	return folder ? { npm_config_nodedir: folder } : {};
}

/** sqlite3 is the one package of n8n that does not work without its install script. */
async function installSqlite(modules) {
	const cwd = join(modules, 'sqlite3');
	try {
		await run(node24, [join(modules, '.bin/prebuild-install'), '-r', 'napi'], { cwd });
	} catch {
		console.error('No prebuilt sqlite3 is available. Building it needs Python, make and g++.');
		// npm's own node-gyp is newer than sqlite3's, which does not run on Python 3.12.
		const nodeGyp = process.env.npm_config_node_gyp ?? join(modules, '.bin/node-gyp');
		await run(node24, [nodeGyp, 'rebuild', '--jobs=max'], { cwd, env: headerSettings() });
	}
}

/** Installs n8n into the cache unless it is there, and returns the path of its command. */
async function installN8n(version = N8N_VERSIONS.newest) {
	const folder = await cachedFolder(`n8n-${version}`, async (cwd) => {
		console.error(`Installing n8n ${version}. This takes a few minutes and 3 GB, once.`);
		// Older releases fetch xlsx from a CDN, which not every network reaches.
		const overrides = version === N8N_VERSIONS.newest ? {} : { xlsx: '0.18.5' };
		const manifest = { private: true, dependencies: { n8n: version }, overrides };
		writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest));
		await run('npm', ['install', '--ignore-scripts', '--no-audit', '--loglevel=error'], { cwd });
		await installSqlite(join(cwd, 'node_modules'));
	});
	return join(folder, 'node_modules/n8n/bin/n8n');
}

module.exports = { installN8n, N8N_VERSIONS };
