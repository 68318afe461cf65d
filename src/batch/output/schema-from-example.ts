import { LlmBatchInputError, type JsonSchema } from '../contract';
import { describeExample } from './describe-example';
import { isPastedSchema } from './is-pasted-schema';
import { fieldsOf } from './json';
import { parseSchema } from './parse-schema';
import { readJson } from './read-json';
import { unwrapSchema } from './unwrap-schema';

const ENVELOPE_NAMES = ['name', 'description', 'strict', 'type'];

/** The schema of answers that look like an example. A schema given in its place is read as one. */
export function schemaFromExample(input: unknown): JsonSchema {
	const example = readJson(input, 'JSON Example');
	// A sample answer may have a schema as one field among others.
	const ownNames = Object.keys(fieldsOf(example)).filter((name) => !ENVELOPE_NAMES.includes(name));
	const content = ownNames.length === 1 ? unwrapSchema(example) : example;
	if (!isPastedSchema(content)) return describeExample(example, 'JSON Example');
	try {
		return parseSchema(example);
	} catch (error) {
		if (!(error instanceof LlmBatchInputError)) throw error;
		const message = error.message.replace("'JSON Schema'", "'JSON Example' holds a schema, which");
		throw new LlmBatchInputError(message, error.remedy);
	}
}
