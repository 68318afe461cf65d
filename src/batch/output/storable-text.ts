/** Databases refuse text with NUL or half an emoji, and one such row would block all the others. */
export function storableText(text: string): string {
	return (text.includes('\0') ? text.replaceAll('\0', '') : text).toWellFormed();
}
