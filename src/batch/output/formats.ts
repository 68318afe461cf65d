import type { Options } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats.js';

type TextCheck = (text: string) => boolean;

/** The format checks backtrack, which is harmless only on short text. */
const MAX_CHARACTERS = 4096;

/** The library's check of a format, on text that `simplify` has brought into the form it knows. */
function standard(name: keyof typeof fullFormats, simplify = (text: string) => text): TextCheck {
	const format = fullFormats[name] as RegExp | TextCheck | { validate: RegExp | TextCheck };
	const check = 'validate' in format ? format.validate : format;
	return (text) =>
		typeof check === 'function' ? check(simplify(text)) : check.test(simplify(text));
}

const withSeconds = (text: string) => text.replace(/(?<=(?:^|[T ])\d\d:\d\d)(?!:)/i, ':00');
const withAsciiLetters = (text: string) => text.replace(/(?!\p{ASCII})[\p{L}\p{M}\p{N}]/gu, 'a');
const withAsciiCharacters = (text: string) => text.replace(/[^\p{ASCII}\s]/gu, 'a');
const withoutSignOrFraction = (text: string) => text.replace(/^-|(?<=\d)[.,]\d+(?=[A-Z]$)/g, '');

/** Wider than the standard, in which every time has a zone and every address is ASCII. */
const TEXT_FORMATS: Record<string, TextCheck> = {
	date: standard('date'),
	time: standard('iso-time', withSeconds),
	'date-time': standard('iso-date-time', withSeconds),
	duration: standard('duration', withoutSignOrFraction),
	email: standard('email', withAsciiLetters),
	hostname: standard('hostname', withAsciiLetters),
	ipv4: standard('ipv4'),
	ipv6: standard('ipv6'),
	uuid: standard('uuid'),
	'json-pointer': standard('json-pointer'),
	uri: standard('uri', withAsciiCharacters),
	'uri-reference': standard('uri-reference', withAsciiCharacters),
	// The library's own expression for this one takes exponential time.
	url: (text) => /^(https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text),
};

export const FORMATS: Options['formats'] = { int32: fullFormats.int32, int64: fullFormats.int64 };
for (const [name, check] of Object.entries(TEXT_FORMATS)) {
	FORMATS[name] = (text) => text.length <= MAX_CHARACTERS && check(text);
}
