/** "<think> is a tag" talks about the tag. */
const OPENING = /^\s*(?:<(think|thinking|thought)>|\[THINK\])(?! (?:is|and|tags?|blocks?)\b)/i;
const CLOSING = '</think>';

/**
 * Some models write their reasoning into the answer, between tags at its start. Gives what follows,
 * which is nothing if the reasoning never ends.
 */
export function removeReasoning(text: string): string {
	let rest = text;
	for (let opening; (opening = OPENING.exec(rest));) {
		const closing = new RegExp(opening[1] ? `</${opening[1]}>` : '\\[/THINK\\]', 'i').exec(rest);
		rest = closing ? rest.slice(closing.index + closing[0].length).trimStart() : '';
	}
	return rest === text ? removeUnopened(text) : rest;
}

/** A server that puts the opening tag in the prompt returns only the closing one. */
function removeUnopened(text: string): string {
	const at = text.indexOf(CLOSING);
	if (at < 0) return text;
	const [before, after] = [text.slice(0, at), text.slice(at + CLOSING.length)];
	const opened = before.includes('<think>');
	const inCode = before.split('`').length % 2 === 0;
	const inQuotes = /["'“‘(]/.test(before.slice(-1)) && /^["'”’)]/.test(after);
	const inSentence = /[^\s.!?] $/.test(before.slice(-2)) && !after.startsWith('\n\n');
	const startsSentence = before === '' && /^ [a-z]+ /.test(after);
	return opened || inCode || inQuotes || inSentence || startsSentence ? text : after.trimStart();
}
