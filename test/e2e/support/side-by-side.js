// n8n wakes parked executions once a minute, so slow scenarios run together and share each crash.
const { openScene } = require('./scene');

const SUITE_TIMEOUT_MS = 12 * 60_000;

/** Crashes the host each time that every scenario still running has asked for it. */
class SharedCrash {
	#waiting = [];

	constructor(count, { kill, revive }) {
		Object.assign(this, { count, kill, revive });
	}

	/** `before` runs when all are ready for the crash, and `whileDown` between it and the new start. */
	join = (hooks = {}) =>
		new Promise((resolve, reject) => {
			this.#waiting.push({ ...hooks, resolve, reject });
			this.#crashIfReady();
		});

	leave = () => {
		this.count--;
		this.#crashIfReady();
	};

	#crashIfReady() {
		if (this.count === 0 || this.#waiting.length < this.count) return;
		const group = this.#waiting.splice(0);
		const runHooks = (name) =>
			Promise.all(group.map((member) => Promise.try(() => member[name]?.()).catch(member.reject)));
		const crash = async () => {
			await runHooks('before');
			await this.kill();
			await runHooks('whileDown');
			await this.revive();
		};
		const done = crash();
		for (const { resolve, reject } of group) done.then(resolve, reject);
	}
}

/**
 * Makes a test of each `title: async (scene) => {}`, and starts them all at once. A scenario that
 * is `false` is reported as skipped. Set E2E_ONLY to a part of a title to run only those.
 *
 * @param start is given a list to push clean-ups onto, and resolves to `{ n8n, kill?, revive? }`
 * and anything more that the scenes should hold
 */
function sideBySide(start, scenarios) {
	const isChosen = (title) => scenarios[title] && title.includes(process.env.E2E_ONLY ?? '');
	const titles = Object.keys(scenarios).filter(isChosen);
	const outcomes = new Map();
	const cleanUps = [];

	beforeAll(async () => {
		const { n8n, kill = n8n.kill, revive = n8n.restart, ...rest } = await start(cleanUps);
		cleanUps.push(n8n.stop);
		const crash = new SharedCrash(titles.length, { kill, revive });
		for (const title of titles) {
			const scene = openScene({ ...rest, n8n, cleanUps, crash: crash.join });
			const outcome = scene.then(scenarios[title]).finally(crash.leave);
			// Its test reports the failure, when its turn comes.
			outcome.catch(() => {});
			outcomes.set(title, outcome);
		}
	}, SUITE_TIMEOUT_MS);

	afterAll(async () => {
		for (const cleanUp of cleanUps.reverse()) await cleanUp();
	}, SUITE_TIMEOUT_MS);

	for (const title of Object.keys(scenarios)) {
		(isChosen(title) ? test : test.skip)(title, () => outcomes.get(title), SUITE_TIMEOUT_MS);
	}
}

/** One scenario for each case, titled by `titleOf`. */
const forEach = (cases, titleOf, scenario) =>
	Object.fromEntries(cases.map((each) => [titleOf(each), (scene) => scenario(scene, each)]));

module.exports = { forEach, sideBySide };
