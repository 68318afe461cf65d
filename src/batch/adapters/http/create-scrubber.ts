const MAX_MESSAGE_LENGTH = 1000;
/** Anything shorter is no secret, and hiding it would garble ordinary words. */
const MIN_SECRET_LENGTH = 4;

/** Makes a vendor's text safe to show and store: no secret in it, and of a bounded length. */
export function createScrubber(secrets: string[]): (text: string) => string {
	const spellings = secrets
		.flatMap((secret) => [secret, secret.replace(/^(Bearer|Basic|Token) +/i, '')])
		.filter((secret) => secret.length >= MIN_SECRET_LENGTH)
		.flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
	const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);

	return (text) => {
		for (const secret of longestFirst) text = text.replaceAll(secret, '[hidden]');
		return text.length > MAX_MESSAGE_LENGTH
			? `${text.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}…`
			: text;
	};
}
