// Random templates and rows, rendered by `rowParameter` and by n8n's own evaluator.
const fc = require('fast-check');
const { Expression } = require('n8n-workflow');
const { rowParameter } = require('../../../nodes/LlmBatch/templates');
const { countEvaluations, withContext } = require('./with-context');

const mostly = (usual, unusual) =>
	fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: unusual, weight: 1 });

const key = mostly(
	fc.constantFrom('a', 'a', 'a', 'b', 'b', 'My Column'),
	fc.constantFrom(
		...['length', 'first', 'isEmpty', 'toString', 'constructor', 'prototype', 'caller', 'toJSON'],
		...['__isError', 'then', '$', '$json', 'class', 'größe', '名前', "it's", 'x.sum(', '0', ''],
	),
);
const awkwardText = fc.constantFrom(
	...['{{ 1+1 }}', '=x', '$&', '`${a}`', '"', "'", '\n', '\r\n', '\t', '\u2028', '\0', 'a\ud83d'],
	...['}}', '{ ', '\\', '\\n', ' ', '😀', '.constructor', '//', '$json.a'],
);
const scalar = mostly(
	fc.oneof(fc.string(), awkwardText, fc.double(), fc.constantFrom(0, -0, 1e21, true, false, null)),
	fc.constantFrom(undefined, NaN, new Date(0)),
);
const record = (value) => fc.dictionary(key, value, { minKeys: 1, maxKeys: 4 });
const { value } = fc.letrec((tie) => ({
	value: fc.oneof(
		{ maxDepth: 2 },
		scalar,
		scalar,
		fc.array(tie('value'), { maxLength: 3 }),
		record(tie('value')),
	),
}));

const step = fc.oneof(
	fc.tuple(key, fc.constantFrom('.', '?.')).map(([name, dot]) => {
		if (/^[\p{L}_$]+$/u.test(name)) return dot + name;
		return `${dot === '.' ? '' : dot}["${name}"]`;
	}),
	mostly(
		key.map((name) => `['${name}']`),
		fc.constantFrom('[0]', '?.[1]', '[ 0 ]', '\n.a', '[01]'),
	),
);
const reference = mostly(
	fc.array(step, { minLength: 1, maxLength: 2 }),
	fc.array(step, { maxLength: 3 }),
).map((steps) => `$json${steps.join('')}`);
const code = fc.oneof(
	{ arbitrary: reference, weight: 7 },
	{ arbitrary: reference.map((inner) => `JSON.stringify(${inner})`), weight: 2 },
	{ arbitrary: reference.map((inner) => `${inner} ?? 'none'`), weight: 1 },
);
const padding = fc.constantFrom(' ', ' ', '', '\n');
const text = mostly(fc.constantFrom('', '', 'Say: ', '\n\n', ' '), awkwardText);
const template = fc.tuple(
	fc.array(fc.tuple(text, padding, code), { minLength: 1, maxLength: 3 }),
	text,
);

// A backslash before the braces makes text of the expression.
const write = ([parts, end], wrap = (inner) => inner) =>
	`${parts.map(([before, pad, inner]) => `${before}{{${pad}${before === '\\' ? inner : wrap(inner)}${pad}}}`).join('')}${end}`;

function attempt(action) {
	try {
		return action();
	} catch (error) {
		return { failed: error.message.replace(/^.* for this row: /s, '') };
	}
}

/** n8n's text, with the one stated difference: objects are written as JSON. */
function expectedText(context, parts, itemIndex) {
	const rendered = context.getNodeParameter('prompt', itemIndex);
	if (rendered === null || rendered === undefined) return '';
	if (typeof rendered === 'object') return rendered.toISOString?.() ?? JSON.stringify(rendered);
	if (!String(rendered).includes('[object Object]')) return String(rendered);

	const objects = [];
	const marked = write(parts, (inner) => {
		if (!context.evaluateExpression(`{{ ${inner} }} `, itemIndex).includes('[object Object]')) {
			return inner;
		}
		objects.push(context.evaluateExpression(`{{ JSON.stringify(${inner}) }}`, itemIndex));
		return '"§"';
	});
	return context.evaluateExpression(marked, itemIndex).replaceAll('§', () => objects.shift());
}

test.each(['separate', 'combined'])(
	'renders what n8n renders in %s binary mode',
	async (binaryMode) => {
		const seed = binaryMode === 'combined' ? 1 : 2;
		const rows = [...(await fc.sample(record(value), { seed, numRuns: 300 }))];
		const rowIndexes = fc.array(fc.nat(rows.length - 1), { minLength: 4, maxLength: 4 });
		const seen = { filled: 0, filledWithContent: 0, evaluated: 0 };

		await withContext({ rows, settings: { binaryMode } }, (context) => {
			expect(Expression.getActiveImplementation()).toBe('vm');
			const evaluations = countEvaluations(context);
			const sameText = fc.property(template, rowIndexes, (parts, indexes) => {
				context.node.parameters.prompt = `=${write(parts)}`;
				const parameter = rowParameter(context, 'prompt', '');
				for (const i of indexes) {
					const before = evaluations();
					const actual = attempt(() => parameter.text(i));
					const wasFilled = evaluations() === before;
					seen[wasFilled ? 'filled' : 'evaluated']++;
					if (wasFilled && actual !== parts[0].map(([fixed]) => fixed).join('') + parts[1]) {
						seen.filledWithContent++;
					}
					expect({ row: rows[i], text: actual }).toEqual({
						row: rows[i],
						text: attempt(() => expectedText(context, parts, i)),
					});
				}
			});
			return fc.assert(sameText, {
				seed,
				numRuns: 150,
			});
		});

		expect(seen.filled).toBeGreaterThan(150);
		expect(seen.filledWithContent).toBeGreaterThan(80);
		expect(seen.evaluated).toBeGreaterThan(50);
	},
);
