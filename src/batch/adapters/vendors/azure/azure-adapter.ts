import { z } from 'zod/v4';

import { DAY, SECOND } from '../../../contract';
import { retry, type RetryPolicy } from '../../../util/retry';
import type { BatchLabel } from '../../base/base-adapter';
import { toMetadata } from '../../base/file-adapter';
import { optionalText } from '../../base/reply-fields';
import { hasFault } from '../../http/classify-failure';
import { CompatibleAdapter } from '../openai/compatible-adapter';
import { openAiChatCodec } from '../openai/openai-chat-codec';

/** Azure keeps files for ever unless told otherwise, and then holds only 500 of them. */
const EXPIRY = { anchor: 'created_at', seconds: (30 * DAY) / SECOND } as const;

/** About five minutes in all. */
const PROCESSING_POLICY: RetryPolicy = {
	delays: [1, 2, 4, 8, ...Array<number>(19).fill(15)].map((seconds) => seconds * SECOND),
	shouldRetry: (error) => hasFault(error, 'rate_limit', 'not_found'),
};

const fileSchema = z.object({ status: optionalText, status_details: optionalText });

export class AzureAdapter extends CompatibleAdapter {
	protected readonly textCodec = openAiChatCodec();
	protected override readonly uploadFields = {
		'expires_after.anchor': EXPIRY.anchor,
		'expires_after.seconds': String(EXPIRY.seconds),
	};

	protected override createFields(path: string, label: BatchLabel) {
		return { endpoint: path, metadata: toMetadata(label), output_expires_after: EXPIRY };
	}

	protected override async awaitUpload(fileId: string): Promise<void> {
		const { transport } = this;
		const check = async () => {
			const send = this.files.record(fileId);
			const file = await transport.read('describe the upload', fileSchema, send);
			const status = file.status?.toLowerCase() ?? 'processed';
			if (status === 'error') {
				const reason = file.status_details ?? 'no reason given';
				throw transport.vendorError(`refused the batch file: ${reason}`, 'invalid');
			}
			if (status !== 'processed') {
				throw transport.vendorError('is still processing the batch file', 'rate_limit');
			}
		};
		await retry(check, PROCESSING_POLICY, transport.clock, transport.signal);
	}
}
