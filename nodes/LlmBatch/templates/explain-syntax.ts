import { pathAsCode } from './path';
import type { Expression } from './template';

/** What to do about an expression that does not parse, where n8n says only "invalid syntax". */
export function explainSyntax({ source, code }: Expression): string | undefined {
	if (/^\s*(?:"[^"]*"|'[^']*'|\w+)\s*:/.test(code)) {
		return 'Two opening braces start an expression. Write an example of JSON with single braces.';
	}
	if (!source.endsWith('}}') || code.includes('{{')) return 'End each expression with }}.';
	if (/[“”‘’]/.test(code)) return 'Use straight quotes in place of curly ones.';
	const [, row, name] = /(\$?json(?:\.\w+)*)\.([\p{L}\d_]+(?: [\p{L}\d_]+)+)/u.exec(code) ?? [];
	return name && `A name with a space goes in brackets, as in ${row}${pathAsCode([name])}.`;
}
