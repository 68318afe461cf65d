import { z } from 'zod/v4';

import { DAY, isVendorFault, SECOND } from '../../../contract';
import type { RetryPolicy } from '../../../util/retry';
import { defineAdapter } from '../../base/define-adapter';
import { toMetadata } from '../../base/file-api';
import { optionalText } from '../../base/wire-fields';
import { effortsBetween } from '../../config/model-facts';
import { compatibleApi } from '../openai/compatible-api';
import { openAiChatCodec } from '../openai/openai-chat-codec';
import { toAzureSchema } from '../openai/to-openai-schema';

/** Azure keeps files for ever unless told otherwise, and then holds only 500 of them. */
const EXPIRY = { anchor: 'created_at', seconds: (30 * DAY) / SECOND } as const;

/** About five minutes in all. */
const PROCESSING_POLICY: RetryPolicy = {
	delays: [1, 2, 4, 8, ...Array<number>(19).fill(15)].map((seconds) => seconds * SECOND),
	shouldRetry: (error) => isVendorFault(error, 'rate_limit', 'not_found'),
};

/** Only the Responses API has the effort `max`. */
const CHAT = openAiChatCodec({
	adaptSchema: toAzureSchema,
	efforts: effortsBetween('none', 'xhigh'),
});

const fileSchema = z.object({ status: optionalText, status_details: optionalText });

export const create = defineAdapter((transport) => {
	const api = compatibleApi(transport, CHAT, {
		uploadFields: {
			'expires_after.anchor': EXPIRY.anchor,
			'expires_after.seconds': String(EXPIRY.seconds),
		},
		createFields: (path, label) => ({
			endpoint: path,
			metadata: toMetadata(label),
			output_expires_after: EXPIRY,
		}),
	});

	async function checkProcessed(fileId: string): Promise<void> {
		const file = await transport.read('describe the upload', fileSchema, api.files.record(fileId));
		const status = file.status?.toLowerCase() ?? 'processed';
		if (status === 'error') {
			const reason = file.status_details ?? 'no reason given';
			throw transport.vendorError(`refused the batch file: ${reason}`, 'invalid');
		}
		if (status !== 'processed') {
			throw transport.vendorError('is still processing the batch file', 'rate_limit');
		}
	}

	return {
		...api,
		awaitUpload: (id) => transport.retry(() => checkProcessed(id), PROCESSING_POLICY),
	};
});
