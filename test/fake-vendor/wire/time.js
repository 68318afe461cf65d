const unixSeconds = (ms) => (ms === undefined ? null : Math.floor(ms / 1000));

/** RFC 3339, with `tail` after the milliseconds: more digits and the zone. */
const timestamp = (ms, tail) =>
	ms === undefined ? null : new Date(ms).toISOString().replace('Z', tail);

module.exports = { unixSeconds, timestamp };
