import { LlmBatchInputError } from '../../contract';

/** The part of JSON Schema that one vendor enforces. */
export interface Dialect {
	vendor: string;
	/** Constraints that it takes, each with a test of the value. The others go into the description. */
	keywords: Record<string, (value: unknown) => boolean>;
	/** Without them, an optional property is sent as required and nullable. */
	optionalProperties?: boolean;
	/** Objects with names of the model's choosing, and values of any type. */
	freeForm?: boolean;
	/** Lists with a schema for each position. */
	tuples?: boolean;
	/** A description beside a `$ref`. */
	describedRefs?: boolean;
}

/** The schema is sound, but this vendor cannot enforce it. */
export class UnsupportedSchemaError extends LlmBatchInputError {
	constructor(dialect: Dialect, what: string, remedy: string) {
		super(`${dialect.vendor} does not accept ${what}`, remedy);
	}
}

export const always = () => true;

export const BOUNDS = { minimum: always, maximum: always, minItems: always, maxItems: always };

export const among =
	(...values: unknown[]) =>
	(value: unknown) =>
		values.includes(value);

/** Vendors' grammars lack lookaround, backreferences, word boundaries, Unicode classes and large counts. */
export const isSimplePattern = (pattern: unknown) =>
	!/\(\?[^:]|\\[1-9bBkpP]|[{,]\d{3,}[,}]/.test(String(pattern));

export const isScalarList = (values: unknown) =>
	(values as unknown[]).every((value) => typeof value !== 'object');
