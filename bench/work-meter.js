// Measures what a process and its children do, from outside, through Linux's /proc.
const { readdirSync, readFileSync } = require('node:fs');

const MS_PER_TICK = 10;
const SAMPLE_MS = 100;

function cpuMsOf(pid) {
	const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
	return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

const familyOf = (pid) => [
	pid,
	...readdirSync('/proc')
		.filter((name) => /^\d+$/.test(name) && parentOf(name) === String(pid))
		.flatMap(familyOf),
];

function parentOf(pid) {
	try {
		return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ')[1];
	} catch {
		return undefined;
	}
}

/**
 * `read` gives the totals so far: `cpuMs` over all threads, and `busyMs`, the time on the clock in
 * which any of them worked.
 */
function startWorkMeter(pid) {
	const family = familyOf(pid);
	const sample = () => [performance.now(), family.reduce((sum, each) => sum + cpuMsOf(each), 0)];
	const totals = { wallMs: 0, cpuMs: 0, busyMs: 0 };
	let last = sample();
	function read() {
		const next = sample();
		const [wallMs, cpuMs] = next.map((value, place) => value - last[place]);
		last = next;
		totals.wallMs += wallMs;
		totals.cpuMs += cpuMs;
		totals.busyMs += Math.min(wallMs, cpuMs);
		return { ...totals };
	}
	const timer = setInterval(read, SAMPLE_MS);
	return { read, stop: () => clearInterval(timer) };
}

module.exports = { startWorkMeter };
