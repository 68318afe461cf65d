// Processes that share one database and one vendor. A seed decides whose store statement or HTTP
// call goes next, and time moves only when all of them wait, so a schedule replays exactly.
const { setImmediate: tick } = require('node:timers/promises');
const { SpooledPayload } = require('../../../src/batch/payload');
const { Random } = require('../../fake-vendor/random');
const { START } = require('../../support/job-world');

/** Turns of the event loop with nothing to run, after which every process is surely asleep. */
const QUIET_TICKS = 4;
const MAX_STEPS = 200_000;

// The disk answers in an order that no seed decides, so payloads are spooled in memory.
SpooledPayload.open = async (adapter, model, output) => {
	let bytes = Buffer.alloc(0);
	return new SpooledPayload(adapter, model, output, {
		append: async (block) => void (bytes = Buffer.concat([bytes, block])),
		read: async (block, offset, length, from) => bytes.copy(block, offset, from, from + length),
		close: async () => {},
	});
};

class Simulation {
	time = START;
	/** The process whose transaction is open. */
	writer = null;
	waiting = [];
	sleepers = [];

	constructor(seed, database) {
		this.database = database;
		this.random = new Random(seed);
	}

	sleep(ms, process) {
		return new Promise((wake) => this.sleepers.push({ at: this.time + ms, wake, process }));
	}

	async run(tasks) {
		let result;
		Promise.all(tasks).then(
			() => (result = {}),
			(error) => (result = { error }),
		);
		let last;
		for (let steps = 0, quiet = 0; !result; steps++) {
			if (steps > MAX_STEPS) throw new Error('The schedule does not come to an end');
			await tick();
			const ready = this.waiting.filter(
				({ process, needsStore }) => !needsStore || (this.writer ?? process) === process,
			);
			if (ready.length > 0) {
				// Mostly the same process goes on, so that one can get far while another stands still.
				const same = this.random.below(4) > 0 && ready.find(({ process }) => process === last);
				const next = same || ready[this.random.below(ready.length)];
				this.waiting.splice(this.waiting.indexOf(next), 1);
				last = next.process;
				next.wake();
				quiet = 0;
			} else if (++quiet >= QUIET_TICKS && this.sleepers.length > 0) {
				this.time = Math.max(this.time, Math.min(...this.sleepers.map(({ at }) => at)));
				this.wake('sleepers', ({ at }) => at <= this.time);
				quiet = 0;
			}
		}
		if (result.error) throw result.error;
	}

	wake(list, isDue) {
		const due = this[list].filter(isDue);
		this[list] = this[list].filter((entry) => !due.includes(entry));
		for (const { wake } of due) wake();
	}
}

/**
 * One life of a process. A point lies before and after each HTTP call and each write or
 * transaction, and before each commit. Once crashed, it can reach neither store nor vendor.
 */
class Process {
	points = 0;
	/** The points right after a write or call. A crash at any other leaves what one of these does. */
	pointsAfterEffects = [];
	crashed = false;
	/** Off while the process starts up. */
	armed = false;

	constructor(simulation, { fetch, crashAt, storeFaultAt, onCrash }) {
		Object.assign(this, { simulation, vendorFetch: fetch, crashAt, storeFaultAt, onCrash });
	}

	clock = {
		now: () => this.simulation.time,
		sleep: async (ms) => {
			this.#assertAlive();
			await this.simulation.sleep(ms, this);
			this.#assertAlive();
		},
	};

	fetch = async (url, init) => {
		if (String(url).startsWith('data:')) return this.vendorFetch(url, init);
		await this.#turn(false);
		this.#point();
		try {
			return await this.vendorFetch(url, init);
		} finally {
			await this.#turn(false);
			this.#pointAfter();
		}
	};

	query = async (text, parameters) => {
		const { simulation } = this;
		if (simulation.writer !== this) await this.#turn(true);
		this.#assertAlive();
		const isDurable = simulation.writer === this ? text === 'commit' : !text.startsWith('select');
		if (isDurable) this.#point(true);
		const begins = text.startsWith('begin');
		if (begins) simulation.writer = this;
		if (text === 'commit' || text === 'rollback') simulation.writer = null;
		const result = simulation.database.run(text, parameters);
		if (isDurable && !begins) this.#pointAfter(true);
		return result;
	};

	async #turn(needsStore) {
		this.#assertAlive();
		await new Promise((wake) => this.simulation.waiting.push({ process: this, needsStore, wake }));
		this.#assertAlive();
	}

	#pointAfter(isStore) {
		if (this.armed) this.pointsAfterEffects.push(this.points);
		this.#point(isStore);
	}

	#point(isStore) {
		if (!this.armed) return;
		const point = this.points++;
		if (isStore && point === this.storeFaultAt) throw new Error('disk I/O error');
		if (point !== this.crashAt) return;
		const { simulation } = this;
		this.crashed = true;
		if (simulation.writer === this) {
			simulation.database.run('rollback');
			simulation.writer = null;
		}
		this.onCrash?.();
		for (const list of ['waiting', 'sleepers']) {
			simulation.wake(list, ({ process }) => process === this);
		}
		this.#assertAlive();
	}

	#assertAlive() {
		if (this.crashed) throw new Error('The process has crashed');
	}
}

module.exports = { Process, Simulation };
