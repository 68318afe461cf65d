import type { JsonObject, JsonSchema, JsonValue } from '../contract';
import { checkJson } from './check-json';
import { invalid, type CheckedOutput, type PresentOutput } from './check-output';
import { createFieldCheck } from './create-field-check';
import { createRestorer } from './create-restorer';
import { createValidator } from './create-validator';
import { flattenSchema } from './flatten-schema';
import { isObject } from './json';
import { unsatisfiable } from './normalize-schema';
import { normalizeStoredSchema } from './parse-schema';
import { omit, type Definitions, type Schema } from './schema';

/** Vendors answer only with a plain object, so any other answer travels in this property. */
const WRAPPER = 'value';

export async function compileJsonOutput(source: JsonSchema) {
	const schema = normalizeStoredSchema(source);
	const definitions = schema.$defs ?? {};
	const root = flattenSchema(schema, definitions);
	if (!root) throw unsatisfiable('');
	// People leave out the type beside "properties", and still mean an object.
	if (root.properties && !root.type) schema.type = root.type = 'object';

	const wrapped = root.type !== 'object' || branchesOf(root) !== undefined;
	const asked: Schema = wrapped
		? {
				type: 'object',
				properties: { [WRAPPER]: omit(schema, '$defs') },
				required: [WRAPPER],
				additionalProperties: false,
			}
		: root;
	if (schema.$defs) asked.$defs = schema.$defs;

	const validator = await createValidator(schema);
	const restore = createRestorer(validator);
	const findMissedFields = createFieldCheck(schema);
	const nullByDefault = Object.entries(root.type === 'object' ? (root.properties ?? {}) : {})
		.filter(([, property]) => property.default === null)
		.map(([name]) => name);

	function validate(answer: JsonValue, output: PresentOutput): CheckedOutput {
		const given = wrapped ? unwrap(answer) : answer;
		let value = given;
		if (!validator.fits(validator.schema, value)) {
			value = restore(value);
			if (!validator.fits(validator.schema, value)) {
				return invalid(
					`The answer does not fit the schema: ${validator.explain()}. State the rule in the prompt, or loosen the schema.`,
					output,
				);
			}
		}
		const missed = findMissedFields(given);
		if (missed) {
			return invalid(
				`The answer has none of the fields that the schema lists, such as "${missed[0]}". Name them in the prompt, or choose a model that supports structured output.`,
				output,
			);
		}
		for (const name of nullByDefault) {
			if (!Object.hasOwn(value as JsonObject, name))
				value = { ...(value as JsonObject), [name]: null };
		}
		return { ok: true, value };
	}

	function check(output: PresentOutput): CheckedOutput {
		validator.beginAnswer(output.kind === 'json_value' ? Infinity : output.text.length);
		return checkJson(output, (answer) => validate(answer, output));
	}

	return { asked: asked as JsonSchema, columns: columnsOf(root, definitions), check };
}

const branchesOf = (schema: Schema) => schema.anyOf ?? schema.oneOf;

/** An endpoint that does not enforce schemas may answer without the wrapper. */
function unwrap(answer: JsonValue): JsonValue {
	return isObject(answer) && WRAPPER in answer && Object.keys(answer).length === 1
		? answer[WRAPPER]!
		: answer;
}

function columnsOf(root: Schema, definitions: Definitions): string[] | null {
	const branches = branchesOf(root)
		?.map((branch) => flattenSchema(branch, definitions))
		.filter((branch) => branch !== null);
	const alwaysObject = root.type === 'object' || branches?.every(({ type }) => type === 'object');
	const names = [root, ...(branches ?? [])].flatMap(({ properties = {} }) =>
		Object.keys(properties),
	);
	return alwaysObject && names.length > 0 ? [...new Set(names)] : null;
}
