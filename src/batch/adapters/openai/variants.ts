import { DAY, SECOND, type Attachment } from '../../contract';
import { chatCodec, type ChatDialect } from '../codec/chat-completions';
import { attachmentUrl, pdfName, type RequestCodec } from '../codec/request-codec';
import { bearer } from '../file-adapter';
import { toOpenAiSchema } from '../schema';
import { chargesForCacheWrites, responsesCodec } from './responses';

/** How a service departs from OpenAI's own batch API. */
export interface OpenAiVariant {
	path: '/responses' | '/chat/completions';
	codec: RequestCodec;
	keyHeaders: (apiKey: string) => Record<string, string>;
	/** It is known to list the newest batch first, so a lookup can stop early. */
	listsNewestFirst?: boolean;
	/** Takes no metadata, may need routing hints, and may name its models anything. */
	gateway?: boolean;
	/** An upload cannot be used until its status is `processed`. */
	processesUploads?: boolean;
	/** What comes before the path in a create's `endpoint`, if not `/v1`. */
	endpointPrefix?: string;
	uploadFields?: Record<string, string>;
	createFields?: Record<string, unknown>;
}

function attachmentPart(attachment: Attachment): object {
	const url = attachmentUrl(attachment);
	return attachment.kind === 'image'
		? { type: 'image_url', image_url: { url } }
		: { type: 'file', file: { filename: pdfName(attachment), file_data: url } };
}

const chat = (capField: ChatDialect['capField']) =>
	({
		path: '/chat/completions',
		codec: chatCodec({ capField, attachmentPart, adaptSchema: toOpenAiSchema }),
		keyHeaders: bearer,
	}) as const;

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers know nothing else. */
const gatewayCapField = (model: string) =>
	/(^|[/:])(gpt-[5-9]|o\d)/.test(model) ? 'max_completion_tokens' : 'max_tokens';

/** Azure keeps files for ever unless told otherwise, and then holds only 500 of them. */
const AZURE_EXPIRY = { anchor: 'created_at', seconds: (30 * DAY) / SECOND };

export const variants = {
	openai: {
		path: '/responses',
		codec: responsesCodec(chargesForCacheWrites),
		keyHeaders: bearer,
		listsNewestFirst: true,
	},
	azure: {
		...chat(() => 'max_completion_tokens'),
		keyHeaders: (apiKey) => ({ 'api-key': apiKey }),
		processesUploads: true,
		uploadFields: {
			'expires_after.anchor': AZURE_EXPIRY.anchor,
			'expires_after.seconds': String(AZURE_EXPIRY.seconds),
		},
		createFields: { output_expires_after: AZURE_EXPIRY },
		endpointPrefix: '',
	},
	groq: chat(() => 'max_completion_tokens'),
	responsesGateway: {
		path: '/responses',
		codec: responsesCodec(() => false),
		keyHeaders: bearer,
		gateway: true,
	},
	chatGateway: { ...chat(gatewayCapField), gateway: true },
} satisfies Record<string, OpenAiVariant>;
