import type { Attachment } from '../../../contract';
import { chatCodec, type ChatDialect } from '../../codec/chat-completions';
import { attachmentUrl, pdfName } from '../../codec/request-codec';
import { toOpenAiSchema } from './to-openai-schema';

function attachmentPart(attachment: Attachment): object {
	const url = attachmentUrl(attachment);
	return attachment.kind === 'image'
		? { type: 'image_url', image_url: { url } }
		: { type: 'file', file: { filename: pdfName(attachment), file_data: url } };
}

export const openAiChatCodec = (differences?: Partial<ChatDialect>) =>
	chatCodec({
		capField: () => 'max_completion_tokens',
		attachmentPart,
		adaptSchema: toOpenAiSchema,
		...differences,
	});
