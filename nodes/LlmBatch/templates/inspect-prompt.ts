import type { IExecuteFunctions } from 'n8n-workflow';
import { findChangingValue } from './find-changing-value';
import { findUnknownField, type UnknownField } from './find-unknown-field';
import { isBlank, isBlankAt, ROW_NUMBER } from './is-blank';
import { isObject } from './path';
import { scanExpression, type FieldReference } from './scan-expression';
import { evaluateChunks, isTemplate, readRaw, splitTemplate } from './template';

export interface PromptInspection {
	/** Whether the text is blank, or holds nothing from the row although the prompt reads it. */
	isBlankRow(itemIndex: number, renderedText: string): boolean;
	/** A field that the prompt reads without a fallback and that no input row has. */
	unknownField(): UnknownField | null;
	/** What makes the prompt differ from one run to the next, if anything does. */
	defeatsReuse(metadataField: string): string | null;
}

/** An earlier LLM Batch node may have kept this name while the present one uses another. */
const DEFAULT_METADATA_FIELD = 'llmBatch';

/** Finds the mistakes in a prompt that would waste money, by reading its template. */
export function inspectPrompt(context: IExecuteFunctions, name: string): PromptInspection {
	const raw = readRaw(context, name);
	const chunks = isTemplate(raw) ? splitTemplate(raw) : [];
	const items = context.getInputData();

	const expressions = chunks
		.filter((chunk) => chunk.type === 'code')
		.map((chunk) => ({ chunk, ...scanExpression(chunk.text) }));
	const references = expressions.flatMap((expression) => expression.references);
	const content = references.filter(({ path }) => path[0] !== ROW_NUMBER);
	const readsRow = content.length > 0 || expressions.some(({ readsMore }) => readsMore);
	const fixedText = chunks.map((chunk) => (chunk.type === 'text' ? chunk.text : '')).join('');
	// Their fields do not tell whether these give text, so they are run when all else is blank.
	const undecided = expressions.filter(
		({ readsMore, hasFallback, references }) => readsMore || (hasFallback && references.length > 0),
	);

	function rowOf({ otherRow }: FieldReference, itemIndex: number): unknown {
		if (!otherRow) return items[itemIndex]?.json;
		try {
			return otherRow(context.getWorkflowDataProxy(itemIndex));
		} catch {
			// The node has not run for this row. Rendering reports that, unless a fallback covers it.
			return undefined;
		}
	}

	/** Finding a row's item in another node is slow, so the first that has the field settles it. */
	function unknownInOtherNode(reference: FieldReference): UnknownField | null {
		const rows: unknown[] = [];
		for (const itemIndex of items.keys()) {
			const row = rowOf(reference, itemIndex);
			const value = reference.path.reduce<unknown>(
				(parent, key) => (Object(parent) as Record<string, unknown>)[key],
				row,
			);
			if (value !== undefined) return null;
			rows.push(row);
		}
		return findUnknownField(rows, reference.path);
	}

	function carries(reference: FieldReference, field: string): boolean {
		if (reference.path.length > 0 || reference.isComputed) return reference.path[0] === field;
		const rows = reference.otherRow ? [rowOf(reference, 0)] : items.map(({ json }) => json);
		return rows.some((row) => isObject(row) && Object.hasOwn(row, field));
	}

	return {
		isBlankRow(itemIndex, renderedText) {
			if (isBlank(renderedText) || (readsRow && renderedText === fixedText)) return true;
			for (const reference of content) {
				if (!isBlankAt(rowOf(reference, itemIndex), reference.path)) return false;
			}
			return (
				content.length > 0 &&
				undecided.every(({ chunk }) => isBlank(evaluateChunks(context, [chunk], itemIndex)))
			);
		},

		unknownField() {
			const rows = items.map(({ json }) => json);
			for (const expression of expressions) {
				if (expression.hasFallback) continue;
				for (const reference of expression.references) {
					const unknown = reference.otherRow
						? unknownInOtherNode(reference)
						: findUnknownField(rows, reference.path);
					if (unknown) return unknown;
				}
			}
			return null;
		},

		defeatsReuse(metadataField) {
			return (
				findChangingValue(expressions.map(({ bareCode }) => bareCode).join(';')) ??
				[metadataField, DEFAULT_METADATA_FIELD].find((field) =>
					references.some((reference) => carries(reference, field)),
				) ??
				null
			);
		},
	};
}
