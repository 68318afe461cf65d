const { isObject } = require('../wire/json');

// A shape is a function from a value to nothing, or to the first problem in it:
// `{ kind: 'unknown' | 'missing' | 'invalid', path, expected }`. Each vendor words problems itself.

const invalid = (expected) => ({ kind: 'invalid', path: [], expected });

function below(key, problem) {
	problem.path.unshift(key);
	return problem;
}

const satisfying = (expected, test) => (value) => (test(value) ? undefined : invalid(expected));

const anything = () => undefined;
const string = satisfying('a string', (value) => typeof value === 'string');
const boolean = satisfying('a boolean', (value) => typeof value === 'boolean');
const anyObject = satisfying('an object', isObject);

const matching = (pattern) =>
	satisfying(
		`a string matching ${pattern.source}`,
		(value) => typeof value === 'string' && pattern.test(value),
	);

const number = (min = -Infinity, max = Infinity) =>
	satisfying(
		`a number from ${min} to ${max}`,
		(value) => typeof value === 'number' && value >= min && value <= max,
	);

const integer = (min = -Infinity, max = Infinity) =>
	satisfying(
		`an integer from ${min} to ${max}`,
		(value) => Number.isInteger(value) && value >= min && value <= max,
	);

const among = (...values) =>
	satisfying(`one of ${values.map((value) => `'${value}'`).join(', ')}`, (value) =>
		values.includes(value),
	);

const list = (item, min = 0) =>
	function checkList(value) {
		if (!Array.isArray(value) || value.length < min)
			return invalid(`a list of ${min} or more items`);
		for (let index = 0; index < value.length; index++) {
			const problem = item(value[index]);
			if (problem) return below(index, problem);
		}
	};

const stringOr = (shape) => (value) => (typeof value === 'string' ? undefined : shape(value));

/** An object with no other fields. A name ending in `!` is required; the others may be null. */
function object(fields) {
	const shapes = new Map(
		Object.entries(fields).map(([name, shape]) => [name.replace('!', ''), shape]),
	);
	const required = [...shapes.keys()].filter((name) => `${name}!` in fields);
	return function checkObject(value) {
		if (!isObject(value)) return invalid('an object');
		for (const name of required) if (value[name] == null) return { kind: 'missing', path: [name] };
		for (const name in value) {
			const shape = shapes.get(name);
			if (!shape) return { kind: 'unknown', path: [name] };
			const problem = value[name] === null ? undefined : shape(value[name]);
			if (problem) return below(name, problem);
		}
	};
}

/** A union of objects, told apart by `type`. */
function tagged(variants) {
	const tag = among(...Object.keys(variants));
	const shapes = new Map(
		Object.entries(variants).map(([type, fields]) => [type, object({ type: tag, ...fields })]),
	);
	return (value) =>
		shapes.get(value?.type)?.(value) ??
		(shapes.has(value?.type) ? undefined : below('type', tag()));
}

/** Fields that the vendor knows and the fake does not look into. */
const unchecked = (names) =>
	Object.fromEntries(
		names
			.trim()
			.split(/\s+/)
			.map((name) => [name, anything]),
	);

const stringMap = ({ pairs = Infinity, keyLength, minLength = 0 }) =>
	satisfying(
		`at most ${pairs} pairs, with keys of up to ${keyLength} characters and strings of ${minLength} to 512`,
		(map) =>
			isObject(map) &&
			Object.keys(map).length <= pairs &&
			Object.entries(map).every(
				([key, value]) =>
					key.length <= keyLength &&
					typeof value === 'string' &&
					value.length >= minLength &&
					value.length <= 512,
			),
	);

module.exports = {
	among,
	anyObject,
	anything,
	boolean,
	integer,
	list,
	matching,
	number,
	object,
	satisfying,
	string,
	stringMap,
	stringOr,
	tagged,
	unchecked,
};
