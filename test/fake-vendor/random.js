const { createHash } = require('node:crypto');

const HEX = '0123456789abcdef';
const LOWER = `${HEX}ghijklmnopqrstuvwxyz`;
const MIXED = `${LOWER}ABCDEFGHIJKLMNOPQRSTUVWXYZ`;

/** 64 hex digits. */
const digest = (text) => createHash('sha256').update(text).digest('hex');

const uuidFrom = (hex) =>
	`${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`;

/** A seeded generator: a Weyl sequence through an integer hash. */
class Random {
	constructor(seed) {
		this.state = seed | 0;
	}

	below(bound) {
		let bits = (this.state = (this.state + 0x9e3779b9) | 0);
		bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
		bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
		return ((bits ^ (bits >>> 16)) >>> 0) % bound;
	}

	token(length, alphabet) {
		let token = '';
		while (token.length < length) token += alphabet[this.below(alphabet.length)];
		return token;
	}

	uuid() {
		return uuidFrom(this.token(32, HEX));
	}

	shuffled(items) {
		const result = [...items];
		for (let last = result.length - 1; last > 0; last--) {
			const other = this.below(last + 1);
			[result[last], result[other]] = [result[other], result[last]];
		}
		return result;
	}
}

module.exports = { Random, digest, uuidFrom, HEX, LOWER, MIXED };
