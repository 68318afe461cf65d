const { delimiter, join, resolve } = require('node:path');

const root = resolve(__dirname, '../..');

/** Holds n8n (3 GB) and the packed node. Set LLM_BATCH_CACHE to share it between clones. */
const cacheFolder = resolve(process.env.LLM_BATCH_CACHE || join(root, '.cache'));

const binFolder = join(root, 'node_modules/.bin');

/** The Node.js 24 that n8n needs, from the `node` dev dependency. */
const node24 = join(binFolder, 'node');
const pathWithNode24 = binFolder + delimiter + process.env.PATH;

module.exports = { cacheFolder, node24, pathWithNode24, root };
