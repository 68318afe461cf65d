import { isUtf8 } from 'node:buffer';

import type { IBinaryData, IExecuteFunctions } from 'n8n-workflow';

import { oversizedFile, type Attachment, type BatchAdapter } from '../../../../src/batch';
import { excerpt, RowError, toText } from '../../templates';
import { docxText } from './docx-text';

/** A file whose text goes with the prompt. */
export interface TextFile {
	name: string;
	text: string;
}

/** The file is of no use to the model. Unless it was asked for by name, it is left out if another goes. */
export class UnsupportedFileError extends RowError {}

export const PDF = 'application/pdf';

const CONVERT = 'Convert it, or extract its text first.';

export const unsupportedType = (name: string, type: string, taken: string[]) =>
	new UnsupportedFileError(
		`The file ${name} is ${type || 'of an unknown type'}, and this job takes ${taken.join(', ') || 'no such files'}`,
		CONVERT,
	);

/** A label without its parameters, and under its standard name. */
export const plainType = (label: unknown) =>
	toText(label)
		.toLowerCase()
		.split(';')[0]!
		.trim()
		.replace(/\/p?jpe?g$/, '/jpeg')
		.replace('/apng', '/png');

const NEVER_TEXT = /\.(?:pdf|png|jpe?g|gif|webp|docx|xlsx|pptx)$/i;

const kindOf = (type: string) => (type.startsWith('image/') ? 'image' : 'pdf');

function decode(bytes: Buffer): string | undefined {
	return isUtf8(bytes) && !bytes.includes(0) ? new TextDecoder().decode(bytes) : undefined;
}

/** Reads a row's binary field. `taken` are the types that can be sent as they are. */
export async function readFile(
	node: IExecuteFunctions,
	adapter: BatchAdapter,
	taken: string[],
	{ index, field, binary }: { index: number; field: string; binary: IBinaryData },
): Promise<Attachment | TextFile> {
	const { fileName } = binary;
	const name = fileName ?? field;
	const label = plainType(binary.mimeType);
	const isMedia = label === PDF || /^(?:image|audio|video)\//.test(label);

	// The recorded size spares reading a file that is far too large.
	const tooLarge = oversizedFile(adapter, { kind: kindOf(label), fileName }, binary.bytes ?? 0);
	if (tooLarge && isMedia && !taken.includes(label)) throw unsupportedType(name, label, taken);
	if (tooLarge) throw new RowError(tooLarge, '');
	const bytes = await node.helpers.getBinaryDataBuffer(index, field).catch((error: Error) => {
		throw new RowError(`The file ${name} cannot be read: ${error.message}`, '');
	});
	if (bytes.length === 0) throw new UnsupportedFileError(`The file ${name} is empty`, '');

	const { fileTypeFromBuffer } = await import('file-type');
	const found = await fileTypeFromBuffer(bytes);
	// Text can start like a signature, as "GIFT" and "BMI" do. A PDF can be all text.
	let text = found?.mime === PDF ? undefined : decode(bytes);
	const isMisnamed = NEVER_TEXT.test(fileName ?? '');
	if (text !== undefined && (isMedia || isMisnamed)) {
		// What stands in for a wanted file is no extra, as a drawing in SVG is.
		const Failure = isMisnamed || taken.includes(label) ? RowError : UnsupportedFileError;
		throw new Failure(
			`The file ${name} ${isMedia ? `is labelled ${label}, but` : 'is not what its name says: it'} holds text: ${excerpt(text, 40)}`,
			'Check that the download gave the file and not a web page, or convert it.',
		);
	}
	if (found?.ext === 'docx') {
		text = await docxText(bytes).catch((error: Error) => {
			throw new RowError(
				`The file ${name} cannot be read: ${error.message}`,
				'Save it again in Word.',
			);
		});
	}
	if (text !== undefined) {
		if (!text.trim())
			throw new UnsupportedFileError(
				`The file ${name} holds no text`,
				'If it holds only pictures, send it as a PDF.',
			);
		return { name, text };
	}

	if (label.startsWith('text/') && !taken.includes(plainType(found?.mime))) {
		throw new UnsupportedFileError(
			`The file ${name} is not text in UTF-8`,
			'Save it as UTF-8, or read it with an Extract from File node.',
		);
	}
	const mimeType = plainType(found?.mime ?? label);
	if (!taken.includes(mimeType))
		throw unsupportedType(name, mimeType, [...taken, 'DOCX', 'text in UTF-8']);
	return { kind: kindOf(mimeType), mimeType, fileName, base64: bytes.toString('base64') };
}
