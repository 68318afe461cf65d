const { spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const SUITES = {
	'whole.test.js': "describe.skip('a suite', () => test('inside', () => {}));",
	'part.test.js': "test('runs', () => {}); test.skip('left out', () => {}); test.todo('planned');",
};
let folder;

beforeAll(() => {
	folder = mkdtempSync(join(tmpdir(), 'llm-batch-skips-'));
	for (const [name, code] of Object.entries(SUITES)) writeFileSync(join(folder, name), code);
});
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs the suites above under the project's own Jest configuration. */
function runJest(CI) {
	const options = [
		'--runInBand',
		'--selectProjects=quick',
		`--roots=${folder}`,
		'--testMatch=**/*.test.js',
	];
	return spawnSync(process.execPath, [require.resolve('jest/bin/jest'), ...options], {
		cwd: join(__dirname, '../..'),
		env: { ...process.env, CI },
		encoding: 'utf8',
	});
}

test('in CI, skipped tests fail the run and are named', () => {
	const { status, stderr } = runJest('true');
	expect(status).toBe(1);
	expect(stderr.match(/\w+\.test\.js: .*/g).sort()).toEqual([
		'part.test.js: left out',
		'part.test.js: planned',
		'whole.test.js: a suite inside',
	]);
});

test('outside CI, skipped tests are only reported', () => {
	const { status, stderr } = runJest('');
	expect(status).toBe(0);
	expect(stderr).toContain('2 skipped');
});
