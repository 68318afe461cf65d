// Installs the dependencies when node_modules is missing or differs from package-lock.json.
// It runs first in a fresh clone, so it may use only what Node.js 20 has built in.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { node24, root } = require('./lib/paths');

function isUpToDate() {
	// npm writes this record last, so an interrupted install has none.
	const record = join(root, 'node_modules/.package-lock.json');
	if (!existsSync(record) || !existsSync(node24)) return false;
	const installed = require(record).packages;
	return Object.entries(require('../package-lock.json').packages).every(
		([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
	);
}

function npm(...args) {
	const { status, error } = spawnSync('npm', args, { cwd: root, stdio: 'inherit' });
	if (error) throw error;
	if (status !== 0) process.exit(status ?? 1);
}

if (!isUpToDate()) {
	// Only `node` needs its install script. The others would compile addons for the wrong Node.js.
	npm('ci', '--ignore-scripts', '--include=dev', '--loglevel=error');
	npm('rebuild', 'node', '--ignore-scripts=false');
}
