import type { JsonObject, JsonValue } from '../contract';
import { isObject } from './json';
import { isTypeName } from './keywords';
import { describesField, describesShape } from './recognize-schema';

/** Names under which a request or a tool holds its schema, as `input_schema` does. */
const HOLDER = /schema$|^parameters$/i;
/** Names under which a request holds the object that holds the schema. */
const OUTER =
	/^(response_?format|output_?(format|config)|generation_?config|format|text|function)$/i;

/** Takes the schema out of a pasted response format or tool definition. */
export function unwrapSchema(value: JsonValue): JsonValue {
	const inner = isObject(value) && !describesShape(value) ? findInner(value) : undefined;
	return inner ?? value;
}

function findInner(envelope: JsonObject): JsonValue | undefined {
	const objects = Object.entries(envelope).filter(([, value]) => isObject(value));
	// Beside other fields, "schema" is a field too.
	const fields = Object.values(envelope).filter(
		(value) => isTypeName(value) || (isObject(value) && describesShape(value)),
	);
	for (const [name, inner] of objects as [string, JsonObject][]) {
		if (fields.some((field) => field !== inner)) continue;
		const unwrapped = unwrapSchema(inner);
		if (unwrapped !== inner && (OUTER.test(name) || HOLDER.test(name))) return unwrapped;
		const holds = name === 'parameters' ? 'name' in envelope : HOLDER.test(name);
		if (holds && ('name' in envelope ? describesField(inner) : describesShape(inner))) return inner;
	}
	return undefined;
}
