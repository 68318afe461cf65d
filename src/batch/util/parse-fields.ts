import { z } from 'zod/v4';

import { LlmBatchInputError } from '../contract';

/** A sheet's empty cell, or an expression that found nothing, means "not set". */
export const isUnset = (value: unknown) =>
	value === undefined || value === null || (typeof value === 'string' && value.trim() === '');

/** An optional number, which may arrive as text from a spreadsheet. */
export function numberField(
	label: string,
	{ min, max = Infinity, whole = false }: { min: number; max?: number; whole?: boolean },
) {
	const range = max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`;
	const rule = `'${label}' must be a ${whole ? 'whole ' : ''}number ${range}`;
	const number = z
		.number(rule)
		.refine((value) => value >= min && value <= max && (!whole || Number.isInteger(value)), rule);
	return z.preprocess(
		(value) => (isUnset(value) ? undefined : typeof value === 'string' ? Number(value) : value),
		number.optional(),
	);
}

/** The schema's messages name their field. `where` is added to them, as in " [item 4]". */
export function parseFields<Schema extends z.ZodType>(
	schema: Schema,
	values: unknown,
	where = '',
): z.output<Schema> {
	const parsed = schema.safeParse(values);
	if (parsed.success) return parsed.data;
	throw new LlmBatchInputError(
		`${parsed.error.issues[0]?.message}${where}`,
		'Correct the value, or remove the option to use its default. Nothing was sent.',
	);
}
