/** The part of JSON Schema that one vendor enforces. */
export interface Dialect {
	/** Constraints that it takes, each with a test of the value. The others go into the description. */
	keywords: Record<string, (value: unknown) => boolean>;
	/** Without them, an optional property is sent as required and nullable. */
	optionalProperties?: boolean;
	/** A description beside a `$ref`. */
	describedRefs?: boolean;
}

/** Tells the model of constraints that the vendor does not take. */
export const describeRules = (rules: object) =>
	`Must also satisfy this JSON Schema: ${JSON.stringify(rules)}`;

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
