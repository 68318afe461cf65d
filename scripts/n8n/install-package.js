const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { cachedFolder, removeUnused } = require('../lib/cached-folder');
const { root } = require('../lib/paths');
const { run } = require('../lib/run');

const PREFIX = 'package-';
const SOURCE_FOLDERS = ['credentials', 'nodes', 'src'];
const SOURCE_FILES = ['gulpfile.js', 'index.js', 'package.json', 'tsconfig.json'];

/** What n8n passes when it installs a community package. */
const N8N_INSTALL_FLAGS = [
	'--audit=false',
	'--fund=false',
	'--bin-links=false',
	'--install-strategy=shallow',
	'--ignore-scripts=true',
	'--package-lock=false',
];

/** Read once, so that an edit during the build cannot end up under the wrong hash. */
function readSources() {
	const nested = SOURCE_FOLDERS.filter((name) => fs.existsSync(join(root, name))).flatMap((name) =>
		fs.readdirSync(join(root, name), { recursive: true }).map((path) => join(name, path)),
	);
	return [...SOURCE_FILES, ...nested.sort()]
		.filter((path) => fs.statSync(join(root, path)).isFile())
		.map((path) => ({ path, bytes: fs.readFileSync(join(root, path)) }));
}

function readRevision(revision) {
	const git = (...args) => execFileSync('git', args, { cwd: root });
	return String(git('ls-tree', '-r', '--name-only', revision, ...SOURCE_FILES, ...SOURCE_FOLDERS))
		.trim()
		.split('\n')
		.map((path) => ({ path, bytes: git('show', `${revision}:${path}`) }));
}

function editJson(path, edit) {
	const json = JSON.parse(fs.readFileSync(path, 'utf8'));
	edit(json);
	fs.writeFileSync(path, JSON.stringify(json, null, 2));
}

/** Runs `npm pack` on a copy of the sources, leaving the work tree's `dist` alone. */
async function pack(sources, folder) {
	for (const { path, bytes } of sources) {
		fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
		fs.writeFileSync(join(folder, path), bytes);
	}
	fs.symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
	// The output is the same, and `npm run typecheck` checks the types.
	editJson(join(folder, 'tsconfig.json'), (config) => (config.compilerOptions.noCheck = true));
	await run('npm', ['pack', '--ignore-scripts=false'], { cwd: folder });
	return join(
		folder,
		fs.readdirSync(folder).find((name) => name.endsWith('.tgz')),
	);
}

/** Packs the work tree, or a commit, and installs the tarball as n8n does. Returns its folder. */
async function installPackage(revision) {
	const sources = revision ? readRevision(revision) : readSources();
	const hash = createHash('sha256');
	for (const { path, bytes } of sources) hash.update(`${path}\0${bytes.length}\0`).update(bytes);

	const folder = await cachedFolder(PREFIX + hash.digest('hex').slice(0, 16), async (cwd) => {
		const buildFolder = join(cwd, '.build');
		const tarball = await pack(sources, buildFolder);
		await run('tar', ['-xzf', tarball, '--strip-components=1'], { cwd });
		fs.rmSync(buildFolder, { recursive: true });
		editJson(join(cwd, 'package.json'), (manifest) => {
			for (const kind of ['dev', 'peer', 'optional']) delete manifest[`${kind}Dependencies`];
		});
		await run('npm', ['install', ...N8N_INSTALL_FLAGS, '--prefer-offline'], { cwd });
	});
	await removeUnused(PREFIX);
	return folder;
}

module.exports = { installPackage };
