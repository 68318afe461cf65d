import { ExpressionParser, type IExecuteFunctions } from 'n8n-workflow';

export type Chunk = ExpressionParser.ExpressionChunk;

/** Stands for a parameter that is not set. n8n throws when its fallback is `undefined`. */
export const UNSET = Symbol('unset');

/** The parameter as the user wrote it, or `UNSET`. */
export function readRaw(context: IExecuteFunctions, name: string): unknown {
	return context.getNodeParameter(name, 0, UNSET, { rawExpressions: true });
}

export function isTemplate(raw: unknown): raw is string {
	return typeof raw === 'string' && raw.startsWith('=') && raw.includes('{{');
}

export function splitTemplate(template: string): Chunk[] {
	return ExpressionParser.splitExpression(template.slice(1));
}

/** n8n keeps the type of an expression that stands alone, and makes text of anything else. */
export function isLoneExpression(chunks: Chunk[]): boolean {
	return chunks.length === 2 && chunks[0]?.text === '';
}

export function evaluateChunks(context: IExecuteFunctions, chunks: Chunk[], itemIndex: number) {
	return context.evaluateExpression(ExpressionParser.joinExpression(chunks), itemIndex) as unknown;
}
