const { refuse } = require('../api-error');

/** The page size asked for. A lower `maxPageSize` shortens pages, as any vendor may. */
function pageSize({ account, query }, name, fallback, largest = Infinity) {
	const size = Number(query.get(name) ?? fallback);
	if (!Number.isInteger(size) || size < 1 || size > largest) {
		refuse(400, `Invalid '${name}': expected an integer from 1 to ${largest}.`, { param: name });
	}
	return Math.min(size, account.limits.maxPageSize ?? Infinity);
}

function positionOf(items, id) {
	const index = items.findIndex((item) => item.id === id);
	return index >= 0 ? index : refuse(400, `Invalid cursor: no object has the id '${id}'.`);
}

/** A page in the cursor style of OpenAI and Anthropic. */
function cursorPage(items, { size, after, before }, render) {
	const end = before ? positionOf(items, before) : undefined;
	const start = before ? Math.max(0, end - size) : after ? positionOf(items, after) + 1 : 0;
	const page = items.slice(start, end ?? start + size);
	return {
		data: page.map(render),
		first_id: page[0]?.id ?? null,
		last_id: page.at(-1)?.id ?? null,
		has_more: before ? start > 0 : start + size < items.length,
	};
}

module.exports = { pageSize, cursorPage };
