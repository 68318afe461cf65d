// Runs the checks beside this file on vendors' OpenAPI documents, which the repository does not hold.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const { resolve } = require('node:path');

const [folder] = process.argv.slice(2);
if (!folder || !existsSync(folder)) {
	console.error('Usage: node test/contract/openapi FOLDER');
	console.error('test/fake-vendor/README.md lists the files that the folder must hold.');
	process.exit(1);
}

const selection = ['--selectProjects=quick', '--testMatch=**/openapi/*.check.js'];
const { status } = spawnSync('npm', ['run', 'jest', '--', '--runInBand', ...selection], {
	cwd: __dirname,
	env: { ...process.env, OPENAPI_FOLDER: resolve(folder) },
	stdio: 'inherit',
});
process.exitCode = status ?? 1;
