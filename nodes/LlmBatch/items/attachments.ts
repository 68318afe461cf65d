import { jsonParse, type IBinaryData, type IExecuteFunctions } from 'n8n-workflow';

import { LlmBatchInputError, oversizedFile } from '../../../src/batch';
import type { Attachment, BatchAdapter } from '../../../src/batch';
import { rowParameter, type RowParameter } from '../templates';
import { toText } from '../templates/to-text';

/** A comma or a space may be part of a URL, so it separates only when another URL follows. */
const BETWEEN_URLS = /\n|(?<![\s,])[\s,]+(?=https?:\/\/)/i;

/** A file of one row cannot be sent. Only that row fails. */
export class AttachmentError extends Error {}

/** Reads each row's files and URLs when its turn comes, so that only one row's are in memory. */
export class AttachmentReader {
	private constructor(
		private readonly node: IExecuteFunctions,
		private readonly adapter: BatchAdapter,
		private readonly fields: RowParameter,
		private readonly urls: RowParameter,
		private readonly urlType: RowParameter,
	) {}

	/** Undefined if the node asks for no attachments. */
	static of(node: IExecuteFunctions, adapter: BatchAdapter, isEmbedding: boolean) {
		const fields = rowParameter(node, 'options.binaryPropertyName', '');
		const urls = rowParameter(node, 'options.attachmentUrls', '');
		const isSet = (option: RowParameter) => option.varies || option.text(0).trim() !== '';
		if (!isSet(fields) && !isSet(urls)) return undefined;
		if (isEmbedding) {
			throw new LlmBatchInputError(
				'An embedding takes only text',
				"Remove 'Attachment Fields' and 'Attachment URLs', or extract the text first.",
			);
		}
		const urlType = rowParameter(node, 'options.attachmentUrlType', 'auto');
		return new AttachmentReader(node, adapter, fields, urls, urlType);
	}

	async read(index: number): Promise<Attachment[]> {
		const attachments: Attachment[] = [];
		for (const field of listOf(this.fields.value(index), /,/)) {
			attachments.push(await this.readFile(index, field));
		}
		for (const url of listOf(this.urls.value(index), BETWEEN_URLS)) {
			attachments.push(this.readUrl(index, url));
		}
		return attachments;
	}

	private async readFile(index: number, field: string): Promise<Attachment> {
		const { helpers } = this.node;
		let binary: IBinaryData;
		try {
			binary = helpers.assertBinaryData(index, field);
		} catch {
			const present = Object.keys(this.node.getInputData()[index]?.binary ?? {}).join(', ');
			throw new AttachmentError(
				`The row has no binary field '${field}' (it has ${present || 'none'}). Check 'Attachment Fields'.`,
			);
		}
		// A Code node can make a file with no type.
		const mimeType = toText(binary.mimeType)
			.toLowerCase()
			.split(';')[0]!
			.trim()
			.replace('/jpg', '/jpeg');
		const kind = mimeType === 'application/pdf' ? 'pdf' : 'image';
		const file = { kind, mimeType, fileName: binary.fileName } as const;
		const name = binary.fileName ?? field;
		const { pdfs, imageTypes } = this.adapter.features;
		const taken = pdfs ? [...imageTypes, 'application/pdf'] : imageTypes;
		if (!taken.includes(mimeType)) {
			throw new AttachmentError(
				`The file ${name} is ${mimeType || 'of an unknown type'}, and this provider takes ${taken.join(', ') || 'no files'}. Convert it, or extract its text first.`,
			);
		}
		// The recorded size spares reading a file that is far too large.
		const tooLarge = oversizedFile(this.adapter, file, binary.bytes ?? 0);
		if (tooLarge) throw new AttachmentError(tooLarge);
		const bytes = await helpers.getBinaryDataBuffer(index, field).catch((error: Error) => {
			throw new AttachmentError(`The file ${name} cannot be read: ${error.message}`);
		});
		if (bytes.length === 0) throw new AttachmentError(`The file ${name} is empty`);
		return { ...file, base64: bytes.toString('base64') };
	}

	private readUrl(index: number, text: string): Attachment {
		const url = URL.parse(text);
		if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
			throw new AttachmentError(
				`'${text.slice(0, 100)}' is not an http or https URL. Check 'Attachment URLs'.`,
			);
		}
		const type = this.urlType.text(index);
		const isPdf = type === 'pdf' || (type !== 'image' && /\.pdf$/i.test(url.pathname));
		return { kind: isPdf ? 'pdf' : 'image', url: url.href };
	}
}

function listOf(value: unknown, separator: RegExp): string[] {
	// A spreadsheet gives a list back as its JSON.
	const isJsonList = typeof value === 'string' && value.startsWith('[');
	const list: unknown = isJsonList ? jsonParse(value, { fallbackValue: value }) : value;
	const parts = Array.isArray(list) ? list : toText(list).split(separator);
	return parts.map((part) => toText(part).trim()).filter(Boolean);
}
