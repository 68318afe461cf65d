const { readFile, rm } = require('node:fs/promises');
const { build } = require('esbuild');
const { src, dest } = require('gulp');

exports.clean = () => rm('dist', { recursive: true, force: true });

// tsc leaves out the icons and codex files that n8n reads from beside the compiled nodes.
exports.icons = () => src('nodes/**/*.{svg,json}', { base: '.' }).pipe(dest('dist'));

// Loading Kysely's modules one by one would stall n8n for 100 ms at the node's first run.
exports.inline = async () => {
	const file = 'dist/src/batch/store/kysely.js';
	const licence = await readFile('node_modules/kysely/LICENSE', 'utf8');
	await build({
		entryPoints: [file],
		outfile: file,
		allowOverwrite: true,
		bundle: true,
		platform: 'node',
		footer: { js: `/*! This file includes Kysely, under this licence:\n\n${licence}*/` },
	});
};
