/** What n8n or JavaScript gives anew on each run, with the name to show for it. */
const CHANGING_VALUES: Array<[RegExp, string]> = [
	[/\$now\b/, '$now'],
	[/\$today\b/, '$today'],
	[/\bMath\s*\.\s*random\b/, 'Math.random'],
	[/\$execution(?:\??\.id|Id)\b/, '$execution.id'],
	[/\$execution\??\.resume|\$resumeWebhookUrl\b/, '$execution.resumeUrl'],
	[/\bDate(?:\(\)|(?<=\bnew\s+Date)\b(?!\s*\())/, 'new Date()'],
	[/\bDate\.now\b/, 'Date.now()'],
	[/\bDateTime\.(?:now\b|local\(\)|utc\(\))/, 'DateTime.now()'],
	[/\.randomItem\(/, 'randomItem()'],
	[/\.diff(?:To)?Now\(/, 'diffToNow()'],
	[/\.toRelative(?:Calendar)?\(/, 'toRelative()'],
];

/** Takes code whose literals are blanked out, so that `new Date('2024')` has spaces as argument. */
export function findChangingValue(bareCode: string): string | undefined {
	return CHANGING_VALUES.find(([pattern]) => pattern.test(bareCode))?.[1];
}
