import type { IExecuteFunctions } from 'n8n-workflow';

import { LlmBatchInputError } from '../../../../src/batch';
import type { Attachment, BatchAdapter, BatchRequest, OutputFormat } from '../../../../src/batch';
import { formatCount } from '../../runtime/hints';
import { excerpt, RowError, type RowParameter } from '../../templates';
import type { RowParameters } from '../row-parameters';
import { adviseOnField, BETWEEN_FIELDS, isPattern, matchFields } from './binary-fields';
import { listEntries, type Link } from './list-entries';
import { PDF, plainType, readFile, UnsupportedFileError, unsupportedType } from './read-file';
import type { TextFile } from './read-file';

/** A comma, a semicolon or a space may be part of a URL, so it separates only before another URL. */
const BETWEEN_URLS = /\n|(?<![\s,;])[\s,;]+(?=https?:\/\/)/i;

/** One file of a row. If a pattern or a table's list brought it in, another file may stand for it. */
interface Candidate {
	isOptional: boolean;
	read(): Promise<Attachment | TextFile> | Attachment;
}

/** Reads each row's files and URLs when its turn comes, so that only one row's are in memory. */
export class AttachmentReader {
	private readonly taken: string[];
	private leftOut?: { count: number; example: string };

	private constructor(
		private readonly node: IExecuteFunctions,
		private readonly adapter: BatchAdapter,
		private readonly parameters: RowParameters,
		private readonly isEmbedding: boolean,
	) {
		const { pdfs, imageTypes } = adapter.features;
		this.taken = isEmbedding ? [] : [...imageTypes, ...(pdfs ? [PDF] : [])];
	}

	/** Undefined if the node asks for no attachments. */
	static of(
		node: IExecuteFunctions,
		adapter: BatchAdapter,
		parameters: RowParameters,
		output: OutputFormat,
	) {
		const isSet = (option: RowParameter) => option.varies || option.text(0).trim() !== '';
		const isEmbedding = output.kind === 'embedding';
		const hasUrls = isSet(parameters.attachmentUrls);
		if (isEmbedding && hasUrls) {
			throw new LlmBatchInputError(
				'An embedding takes only text',
				"Remove 'Attachment URLs'. Download text files first, and name them in 'Attachment Fields'.",
			);
		}
		if (!hasUrls && !isSet(parameters.attachmentFields)) return undefined;
		return new AttachmentReader(node, adapter, parameters, isEmbedding);
	}

	/** Adds the row's files to its request, and tells whether there were any. */
	async addTo(request: BatchRequest, index: number): Promise<boolean> {
		const files: Array<Attachment | TextFile> = [];
		const unsupported: UnsupportedFileError[] = [];
		for (const candidate of this.candidates(index)) {
			try {
				files.push(await candidate.read());
			} catch (error) {
				if (!candidate.isOptional || !(error instanceof UnsupportedFileError)) throw error;
				unsupported.push(error);
			}
		}
		if (unsupported[0]) {
			if (files.length === 0) throw unsupported[0];
			this.leftOut ??= { count: 0, example: `[item ${index}] ${unsupported[0].message}` };
			this.leftOut.count += unsupported.length;
		}

		request.attachments = files.filter((file) => 'kind' in file);
		const texts = files
			.filter((file) => 'text' in file)
			.map(({ name, text }) =>
				this.isEmbedding ? text : `<file name=${JSON.stringify(name)}>\n${text}\n</file>`,
			);
		if (texts.length > 0) request.prompt = [request.prompt, ...texts].filter(Boolean).join('\n\n');
		return files.length > 0;
	}

	warning(): string | undefined {
		if (!this.leftOut) return undefined;
		const { count, example } = this.leftOut;
		return `Attachments that cannot be sent were left out: ${formatCount(count)}. The first: ${example}.`;
	}

	private *candidates(index: number): Iterable<Candidate> {
		const { node, adapter, taken, parameters } = this;
		const binaries = node.getInputData()[index]?.binary ?? {};
		const fields = Object.keys(binaries);
		const links = listEntries(parameters.attachmentUrls.value(index), BETWEEN_URLS);
		const seen = new Set<string>();

		for (const name of listEntries(parameters.attachmentFields.value(index), BETWEEN_FIELDS)) {
			if (typeof name !== 'string') {
				links.push(name);
				continue;
			}
			const matched = matchFields(name, fields);
			if (matched.length === 0 && !isPattern(name)) {
				throw new RowError(
					`The row has no binary field '${excerpt(name, 40)}'`,
					adviseOnField(name, fields),
				);
			}
			for (const field of matched.filter((match) => !seen.has(match))) {
				seen.add(field);
				const file = { index, field, binary: binaries[field]! };
				yield { isOptional: isPattern(name), read: () => readFile(node, adapter, taken, file) };
			}
		}
		for (const link of links) {
			yield {
				isOptional: true,
				read: () => this.readLink(index, typeof link === 'string' ? { url: link } : link),
			};
		}
	}

	private readLink(index: number, link: Link): Attachment {
		const url = URL.parse(link.url);
		if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
			throw new RowError(
				`'${excerpt(link.url)}' is not an http or https URL`,
				"Check 'Attachment URLs'.",
			);
		}
		const type = plainType(link.type);
		if (type && type !== 'application/octet-stream') {
			if (!this.taken.includes(type))
				throw unsupportedType(`at ${excerpt(url.href)}`, type, this.taken);
			return { kind: type === PDF ? 'pdf' : 'image', url: url.href };
		}
		const chosen = this.parameters.attachmentUrlType.text(index);
		const isPdf = chosen === 'pdf' || (chosen !== 'image' && /\.pdf$/i.test(url.pathname));
		return { kind: isPdf ? 'pdf' : 'image', url: url.href };
	}
}
