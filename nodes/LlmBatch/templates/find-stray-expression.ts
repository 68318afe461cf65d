import type { IExecuteFunctions } from 'n8n-workflow';
import type { Finding } from './finding';
import { toChain } from './chain';
import { toReference } from './field-reference';
import { findReads } from './find-reads';
import { pathAsCode } from './path';
import { spread } from './sample-rows';
import { excerpt, isExpression, parseCode, parseTemplate, type Expression } from './template';

const N8N_VARIABLE =
	/^\$(?:json|input|binary|node|items?|itemIndex|runIndex|vars|env|now|today|workflow|execution|if|ifEmpty|jmespath|fromAI|)$/;

export const isN8nVariable = (name: string) => N8N_VARIABLE.test(name);

/** Other template languages have braces and dollars too, but not n8n's variables. */
function usesN8nVariable(parsed: ReturnType<typeof parseCode>): boolean {
	const { names, chains } = findReads(parsed);
	// jQuery has `$('a')` too, and a price has a lone `$`.
	const readsNode = chains.some((chain) =>
		/^\$\(text\)\.(?:item|first\(\)\.json|last\(\)\.json|all\(\))/.test(chain),
	);
	return readsNode || names.some((name) => name !== '$' && isN8nVariable(name));
}

/** Advice for someone who meant the braces as text. n8n ends an expression at the first `}}`. */
export function toSendAsText(written: string, isFixed: boolean): string {
	const code = `'{' + ${JSON.stringify(written.slice(1, -1))} + '}'`;
	return `To send the braces as text, ${isFixed ? 'switch to Expression and ' : ''}write {{ ${code} }}.`;
}

/** The code in an expression such as `{{ '$json.text' }}`, whose quotes make it text. */
function findQuotedField({ syntax }: Expression): string | undefined {
	if (syntax?.type !== 'Literal' || typeof syntax.value !== 'string') return undefined;
	const inner = parseCode(syntax.value).syntax;
	return inner && toReference(toChain(inner)) ? syntax.value : undefined;
}

/** Code in single braces. Those after a backslash or a brace are n8n's way to write text. */
const IN_BRACES = /(?<![\\{])\$?\{([^{}]+)\}/g;

/** `{text}`, `{{ text }}`, `{{ json.text }}` or a bare `$json.text` or `$json['text']`. */
const PLACEHOLDER =
	/\{+\s*([^{}\s][^{}]{0,60}?)\s*\}+|\$json(?:\.([\p{L}\d_]+)|\[['"](.{1,60}?)['"]\])/gu;

/** Finds what was meant as an expression in text that n8n passes on as it is. */
export function findStrayExpression(context: IExecuteFunctions, raw: string): Finding | undefined {
	const isFixed = !raw.startsWith('=');
	const chunks = parseTemplate(isFixed ? raw : raw.slice(1));
	const unread = chunks
		.filter(isExpression)
		.find(
			({ code, syntax }) =>
				isFixed && (syntax ? usesN8nVariable({ code, syntax }) : /\$json\b|\$\(['"]/.test(code)),
		);
	if (unread) {
		return {
			kind: 'slip',
			message: `holds an expression but is set to Fixed, so ${excerpt(unread.source)} would be taken as text`,
			remedy: `Switch it from Fixed to Expression. ${toSendAsText(unread.source, isFixed)}`,
		};
	}

	const text = isFixed
		? raw
		: chunks
				.flatMap((chunk) => (isExpression(chunk) ? (findQuotedField(chunk) ?? []) : chunk.source))
				.join('\n');
	const write = (code: string) =>
		`Write {{ ${code} }}${isFixed ? ' and switch from Fixed to Expression' : ''}.`;
	for (const [written, code] of text.matchAll(IN_BRACES)) {
		if (!code!.includes('$') || !usesN8nVariable(parseCode(code!))) continue;
		const message = `holds ${excerpt(written)}, which is text to n8n, as an expression needs double braces`;
		const remedy = `${write(excerpt(code!.trim()))} ${toSendAsText(`{${code}}`, isFixed)}`;
		return { kind: 'slip', message, remedy };
	}

	const rows = spread(context.getInputData());
	for (const [written, inBraces, afterDot, inBrackets] of text.matchAll(PLACEHOLDER)) {
		const name = inBraces ?? afterDot ?? inBrackets!;
		const field = [name, ...name.split(/[.$]/).filter(Boolean)].find((part) =>
			rows.some(({ json }) => Object.hasOwn(json, part)),
		);
		if (field === undefined) continue;
		const message = `holds ${written}, which is taken as text and not as the row's field '${field}'`;
		return { kind: 'gap', mayBeText: true, message, remedy: write(`$json${pathAsCode([field])}`) };
	}
	return undefined;
}
