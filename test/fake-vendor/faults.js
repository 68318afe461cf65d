const KINDS = new Set(
	'* upload uploadStart create get list cancel download fileInfo listFiles deleteFile deleteBatch ordinary models'.split(
		' ',
	),
);

function deferred() {
	let resolve;
	const promise = new Promise((settle) => (resolve = settle));
	return { promise, resolve };
}

/** The scripted faults that are still to strike. The oldest that matches a call takes it. */
class Faults {
	#waiting = [];
	#hangs = [];

	add({ on, times = 1, skip = 0, ...script }) {
		const kinds = [on].flat();
		for (const kind of kinds) {
			if (!KINDS.has(kind)) throw new Error(`The fake vendor has no kind of call "${kind}"`);
		}
		const hit = deferred();
		this.#waiting.push({ ...script, kinds, times, skip, struck: hit.resolve });
		return { hit: hit.promise };
	}

	clear() {
		this.#waiting = [];
	}

	take({ kind, vendor }) {
		const matching = this.#waiting.filter(
			(fault) =>
				fault.times > 0 &&
				(fault.kinds.includes(kind) || fault.kinds.includes('*')) &&
				(fault.vendor ?? vendor) === vendor,
		);
		const due = matching.filter((fault) => fault.skip-- <= 0)[0];
		if (due) due.times--;
		return due;
	}

	/** Settles when the vendor closes. */
	hang() {
		const { promise, resolve } = deferred();
		this.#hangs.push(resolve);
		return promise;
	}

	endHangs() {
		for (const resolve of this.#hangs.splice(0)) resolve();
	}
}

module.exports = { Faults };
