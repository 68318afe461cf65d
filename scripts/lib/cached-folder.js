const { existsSync } = require('node:fs');
const { mkdir, mkdtemp, readdir, rename, rm, stat, utimes } = require('node:fs/promises');
const { join } = require('node:path');
const { cacheFolder } = require('./paths');

const DRAFT = 'draft-';

/** Longer than any build, or any copy out of the cache, takes. */
const UNUSED_AFTER_MS = 60 * 60 * 1000;

const remove = (folder) => rm(folder, { recursive: true, force: true });

/** Removes the cache's folders that start with `prefix` and have not been used lately. */
async function removeUnused(prefix) {
	for (const name of await readdir(cacheFolder)) {
		if (!name.startsWith(prefix)) continue;
		const folder = join(cacheFolder, name);
		const stats = await stat(folder).catch(() => undefined);
		if (stats && Date.now() - stats.mtimeMs > UNUSED_AFTER_MS) await remove(folder);
	}
}

/**
 * Returns the cache's folder of that name, calling `fill(folder)` first if there is none.
 * The folder gets its name only when it is whole, so an interrupted build is never used
 * and two builds at once do not meet.
 */
async function cachedFolder(name, fill) {
	const folder = join(cacheFolder, name);
	if (!existsSync(folder)) {
		await mkdir(cacheFolder, { recursive: true });
		await removeUnused(DRAFT);
		const draft = await mkdtemp(join(cacheFolder, DRAFT));
		try {
			await fill(draft);
			await rename(draft, folder).catch((error) => {
				if (!existsSync(folder)) throw error;
			});
		} finally {
			await remove(draft);
		}
	}
	await utimes(folder, new Date(), new Date());
	return folder;
}

module.exports = { cachedFolder, removeUnused };
