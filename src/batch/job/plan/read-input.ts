import { LlmBatchInputError, type BatchAdapter, type BatchRequestInput } from '../../contract';
import { compileOutput } from '../../output';
import { MAX_ROWS_PER_JOB, type UnsentRow } from '../../store';
import { digestOf } from '../../util';
import { resolveOptions } from '../state';
import type { BatchContext, JobOptions, JobOrigin, ResolvedOptions } from '../state';
import { RequestNormalizer, type NormalRequest } from './request-normalizer';

/** A row to answer, or one that is not sent and why. `data` is given back with its result. */
export type JobRow =
	| { request: BatchRequestInput; data?: unknown }
	| { status: 'skipped' | 'error'; reason: string; data?: unknown };

export interface JobInput {
	rows: Iterable<JobRow> | AsyncIterable<JobRow>;
	options?: JobOptions;
	origin: JobOrigin;
}

/** Turns a job's input into requests, for submitting and for estimating alike. */
export class InputReader {
	/** One per row; null where the row is not sent. */
	readonly keys: (string | null)[] = [];
	readonly unsent: UnsentRow[] = [];

	private constructor(
		private readonly adapter: BatchAdapter,
		readonly options: ResolvedOptions,
		readonly scope: string,
		readonly requests: RequestNormalizer,
	) {}

	static async open({ adapter, credentialKey }: BatchContext, { options = {}, origin }: JobInput) {
		const resolved = resolveOptions(options);
		if (resolved.deadlineMinutes && !adapter.features.cancelKeepsResults) {
			throw new LlmBatchInputError(
				"This provider cannot meet a 'Deadline (Minutes)': cancelling its batch loses the answers already paid for",
				'Remove the deadline, or set it to 0 to send every row as an ordinary call.',
			);
		}
		const scope = digestOf(JSON.stringify([origin.workflowId, origin.nodeId, credentialKey]));
		const { spec } = await compileOutput(resolved.output);
		const requests = new RequestNormalizer(adapter, resolved, spec, scope);
		return new InputReader(adapter, resolved, scope, requests);
	}

	/** Gives the next row's request, if it is to be sent. */
	read(row: JobRow): NormalRequest | undefined {
		const index = this.keys.length;
		if (index >= MAX_ROWS_PER_JOB) {
			throw new LlmBatchInputError(
				`A job takes at most ${MAX_ROWS_PER_JOB} rows`,
				'Split the rows into several jobs.',
			);
		}
		const unsent = 'request' in row ? this.faultOf(row.request) : row;
		if (unsent) {
			// Postgres has no place for a NUL in text.
			const reason = unsent.reason.replaceAll('\0', '');
			this.unsent.push({ index, status: unsent.status, reason });
		}
		const request =
			'request' in row && !unsent ? this.requests.normalize(row.request, index) : undefined;
		this.keys.push(request?.key ?? null);
		return request;
	}

	private faultOf(input: BatchRequestInput): Omit<UnsentRow, 'index'> | undefined {
		const { prompt, attachments } = typeof input === 'string' ? { prompt: input } : input;
		if (!attachments?.length) {
			return /\S/.test(prompt) ? undefined : { status: 'skipped', reason: 'The prompt is blank' };
		}
		for (const file of attachments) {
			if ('url' in file) continue;
			const reason = oversizedFile(this.adapter, file, Buffer.byteLength(file.base64, 'base64'));
			if (reason) return { status: 'error', reason };
		}
		return undefined;
	}
}

/** Why a file of this size cannot be sent, or null if it can. */
export function oversizedFile(
	adapter: BatchAdapter,
	{ kind, fileName }: { kind: 'image' | 'pdf'; fileName?: string },
	bytes: number,
): string | null {
	const limit = adapter.maxAttachmentBytes[kind];
	if (bytes <= limit || limit === 0) return null;
	return `The file ${fileName ?? 'attached'} has ${bytes} bytes, and this provider takes ${limit}. Make it smaller or split it.`;
}
