import { LlmBatchInputError, type JsonObject, type JsonSchema, type JsonValue } from '../contract';
import { ownValue } from './json';

export interface FieldDefinition {
	name: string;
	type: 'string' | 'number' | 'integer' | 'boolean' | 'date' | 'list';
	description?: string;
	/** True unless set. An optional field that the model leaves out is null in the answer. */
	required?: boolean;
	/** For a list, the values that its items may have. */
	allowedValues?: { value: string; description?: string }[];
}

interface FieldType {
	/** Of the value, or of each item of a list. */
	schema: JsonSchema;
	expected: string;
	/** Undefined where the text is not a value of this type. */
	parse: (text: string) => JsonValue | undefined;
}

const numeric = (test: (value: number) => boolean) => (text: string) =>
	test(Number(text)) ? Number(text) : undefined;

const TEXT: FieldType = { schema: { type: 'string' }, expected: 'text', parse: (text) => text };

const FIELD_TYPES: Record<FieldDefinition['type'], FieldType> = {
	string: TEXT,
	list: TEXT,
	number: { schema: { type: 'number' }, expected: 'a number', parse: numeric(Number.isFinite) },
	integer: {
		schema: { type: 'integer' },
		expected: 'a whole number',
		parse: numeric(Number.isSafeInteger),
	},
	boolean: {
		schema: { type: 'boolean' },
		expected: 'true or false',
		parse: (text) => ownValue({ true: true, false: false }, text.toLowerCase()),
	},
	date: {
		schema: { type: 'string', format: 'date' },
		expected: 'a date written like 2027-01-31',
		parse: (text) => (new Date(text).toJSON()?.slice(0, 10) === text ? text : undefined),
	},
};

const RESERVED_NAMES = ['__proto__', 'constructor', 'prototype'];

/** The schema of an answer with the fields of a form. */
export function schemaFromFields(fields: FieldDefinition[]): JsonSchema {
	if (fields.length === 0) {
		throw new LlmBatchInputError(
			'No output field is defined',
			'Add a field, or choose another output type',
		);
	}
	const properties: JsonObject = {};
	const required: string[] = [];
	for (const [index, field] of fields.entries()) {
		const name = toText(field.name);
		if (name === '') {
			throw new LlmBatchInputError(
				`Output field ${index + 1} has no name`,
				'Name it, or remove it',
			);
		}
		if (RESERVED_NAMES.includes(name)) {
			throw new LlmBatchInputError(`An output field has the reserved name "${name}"`, 'Rename it');
		}
		if (Object.hasOwn(properties, name)) {
			throw new LlmBatchInputError(
				`Two output fields are named "${name}"`,
				'Give each field its own name',
			);
		}
		properties[name] = describeField({ ...field, name });
		if (field.required !== false) required.push(name);
	}
	return { type: 'object', properties, required, additionalProperties: false };
}

function describeField(field: FieldDefinition): JsonSchema {
	const type = ownValue(FIELD_TYPES, field.type);
	if (!type) {
		throw new LlmBatchInputError(
			`Output field "${field.name}" has the unknown type "${field.type}"`,
			`Choose one of ${Object.keys(FIELD_TYPES).join(', ')}`,
		);
	}
	const values = new Set<JsonValue>();
	const lines = [toText(field.description)];
	for (const allowed of field.allowedValues ?? []) {
		const text = toText(allowed.value);
		const value = text === '' ? undefined : type.parse(text);
		if (value === undefined) {
			throw new LlmBatchInputError(
				`Output field "${field.name}" cannot have the allowed value "${text}"`,
				`Make it ${type.expected}, or remove it`,
			);
		}
		values.add(value);
		const meaning = toText(allowed.description);
		if (meaning) lines.push(`${JSON.stringify(value)}: ${meaning}`);
	}

	const single = values.size > 0 ? { ...type.schema, enum: [...values] } : { ...type.schema };
	const present: JsonSchema = field.type === 'list' ? { type: 'array', items: single } : single;
	const schema: JsonSchema =
		field.required === false ? { anyOf: [present, { type: 'null' }], default: null } : present;
	const description = lines.filter(Boolean).join('\n');
	return description ? { ...schema, description } : schema;
}

/** An expression in a form's text box can yield a number, or nothing. */
function toText(value: string | number | undefined): string {
	return String(value ?? '').trim();
}
