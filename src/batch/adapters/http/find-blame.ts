import type { Blame } from '../../contract';
import {
	isBilling,
	isOverAllowance,
	isSlowDownload,
	isTransient,
	type ErrorInfo,
} from './error-info';

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map((p) => p.source).join('|'), 'i');

const ROW_CODES = anyOf(
	/context_length|above_max_length|too_large|too_long/,
	/image|base64|(invalid|unsupported)_(file|pdf|url)/,
	/content_?(filter|policy)|invalid_prompt|data_?inspection/,
);

const JOB_CODES = anyOf(
	/api_?key|authentication|unauthenticated|permission|organization_/,
	/model_(not_found|decommissioned|mismatch)|invalid_model|deployment|OperationNotSupported/,
	/(unsupported|unknown)_(parameter|value)|extra_forbidden|json_schema/,
);

const ROW_WORDS = anyOf(
	/context (length|window|limit)|(prompt|input|request|message).{0,40}too (long|large)/,
	/input token count|reduce the length|too many tokens|payload size|max(imum)? (allowed )?size/,
	/download|(not|unable to|failed to) (be )?(fetch|retrieve)|robots\.txt/,
	/(invalid|unsupported|corrupt\w*|process|read|load|decode) (the |input )?(image|pdf|file|document)/,
	/\b(image|pdf|document|file)\b.{0,60}(not (a )?valid|invalid|exceed|corrupt|password|no pages|loaded)/,
	/pdf pages|content (management|filter|policy)|usage polic|flagged/,
);

const JOB_WORDS = anyOf(
	/API key|(invalid|unknown) model|^model: |\bmodels?\b.{0,120}(not exist|not found)/,
	/(not support|unsupported|not enabled).{0,80}\bmodel|\bmodel\b.{0,80}not support/,
	/schema|grammar|response_format|output_config|generation_?config/,
	/extra inputs|unknown name|unrecognized request argument/,
	/temperature|\btop_[pk]\b|max_\w*tokens|maxOutputTokens|effort|thinking/,
);

const JOB_STATUSES = new Set<unknown>([401, 402, 403, 404]);

/** The fields of a body that hold a row's own text and files. */
const ROW_PARAM = /^(input|messages|prompt|contents?|url|file|image)/;

/**
 * Whose failure a refused request is, or undefined where the reply does not tell. Codes come
 * first, since a message may quote the row's own text.
 */
export function findBlame(info: ErrorInfo, status?: number): Blame | undefined {
	const { codes, message, param } = info;
	if (isBilling(info)) return 'job';
	if (isSlowDownload(info) || isOverAllowance(info)) return 'row';
	if (isTransient(info, status)) return undefined;
	if (status === 413 || ROW_CODES.test(codes)) return 'row';
	if (JOB_CODES.test(codes) || /^invalid (json )?schema/i.test(message)) return 'job';
	if (ROW_WORDS.test(message)) return 'row';
	if (JOB_STATUSES.has(status) || JOB_WORDS.test(message)) return 'job';
	return param && !ROW_PARAM.test(param) ? 'job' : undefined;
}
