const renderedConstants = new WeakMap();

function render(value) {
	if (Array.isArray(value)) {
		return `[${(typeof value[0] === 'number' ? value : value.map(spacedJson)).join(', ')}]`;
	}
	let text = '';
	for (const key in value) {
		if (value[key] === undefined) continue;
		text += `${text && ', '}${/^\w+$/.test(key) ? `"${key}"` : JSON.stringify(key)}: ${spacedJson(value[key])}`;
	}
	return `{${text}}`;
}

/** JSON with a space after each comma and colon, as OpenAI writes it. Frozen objects render once. */
function spacedJson(value) {
	if (typeof value === 'string') return JSON.stringify(value);
	if (typeof value !== 'object' || value === null) return `${value}`;
	if (!Object.isFrozen(value)) return render(value);
	if (!renderedConstants.has(value)) renderedConstants.set(value, render(value));
	return renderedConstants.get(value);
}

module.exports = { spacedJson };
