const { rm } = require('node:fs/promises');
const { src, dest } = require('gulp');

exports.clean = () => rm('dist', { recursive: true, force: true });

// tsc leaves out the icons and codex files that n8n reads from beside the compiled nodes.
exports.icons = () =>
	src(['{nodes,credentials}/**/*.svg', 'nodes/**/*.node.json'], { base: '.' }).pipe(dest('dist'));
