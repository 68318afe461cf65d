const { snapshotOf } = require('../models');
const { uuidFrom } = require('../random');
const { spacedJson } = require('../wire/spaced-json');
const { unixSeconds } = require('../wire/time');

const NOT_RUN = {
	expired: {
		code: 'batch_expired',
		message: 'This request could not be executed before the completion window expired.',
	},
	cancelled: {
		code: 'batch_cancelled',
		message: 'This request was not executed because the batch was cancelled.',
	},
};

function errorType({ status, code }) {
	if (code === 'insufficient_quota') return code;
	if (status === 429) return 'requests';
	return status >= 500 ? 'server_error' : 'invalid_request_error';
}

const errorBody = (error) => ({
	error: {
		message: error.message,
		type: errorType(error),
		param: error.param ?? null,
		code: error.code ?? (error.status === 429 ? 'rate_limit_exceeded' : null),
		failed_generation: error.failedGeneration,
	},
});

function renderLine(batch, request, ids) {
	const { outcome } = request;
	const line = {
		id: `batch_req_${ids.slice(32)}`,
		custom_id: request.customId,
		response: null,
		error: null,
	};
	if (!outcome) line.error = NOT_RUN[batch.status];
	else if (outcome.kind === 'statusZero')
		line.response = { status_code: 0, request_id: '', body: null };
	else {
		line.response = {
			status_code: outcome.error?.status ?? 200,
			request_id: uuidFrom(ids),
			body: outcome.error
				? errorBody(outcome.error)
				: batch.api.endpoints[batch.endpoint](request, ids),
		};
	}
	return spacedJson(line);
}

/** Writes an ended batch's files: successes in one, and everything else in the other. */
function publish(batch, requests, account) {
	if (!batch.started || batch.status === 'failed') return;
	const write = (rows, name) =>
		account.addResultFile(
			batch,
			rows,
			(request) => renderLine(batch, request, account.idsOf(request)),
			{
				filename: `${batch.id}_${name}.jsonl`,
				expiresAt: batch.endedAt + (batch.outputLifeMs ?? batch.api.defaultFileLifeMs),
			},
		).id;
	const failures = requests.filter(({ outcome }) =>
		outcome ? !outcome.billed : batch.status in NOT_RUN,
	);
	if (batch.succeededCount > 0) {
		batch.outputFileId = write(
			requests.filter(({ outcome }) => outcome?.billed),
			'output',
		);
	}
	if (failures.length > 0 || batch.api.alwaysHasErrorFile)
		batch.errorFileId = write(failures, 'error');
}

function batchUsage(batch) {
	const rows = batch.running ? [] : batch.requests;
	const sum = (name) => rows.reduce((total, { usage }) => total + (usage?.[name] ?? 0), 0);
	const [input, output] = [sum('input'), sum('output')];
	return {
		input_tokens: input,
		output_tokens: output,
		total_tokens: input + output,
		input_tokens_details: { cached_tokens: sum('cached') },
		output_tokens_details: { reasoning_tokens: sum('reasoning') },
	};
}

function batchErrors({ code = 'server_error', message, param = null, line = null }) {
	return { object: 'list', data: [{ code, message, param, line }] };
}

function renderBatch(batch) {
	const at = (status) => unixSeconds(batch.reachedAt[status]);
	const total = batch.started ? batch.requestCount : 0;
	const attempted = batch.status in NOT_RUN ? total : batch.doneCount;
	const rendered = {
		id: batch.id,
		object: 'batch',
		endpoint: batch.givenEndpoint ?? batch.endpoint,
		model: batch.started ? snapshotOf(batch.model) : null,
		errors: batch.status === 'failed' ? batchErrors(batch.failure) : null,
		input_file_id: batch.inputFileIds[0],
		completion_window: batch.completionWindow ?? '24h',
		status: batch.status,
		output_file_id: batch.outputFileId ?? null,
		error_file_id: batch.errorFileId ?? null,
		created_at: unixSeconds(batch.createdAt),
		in_progress_at: at('in_progress'),
		expires_at: unixSeconds(batch.expiresAt),
		finalizing_at: at('completed'),
		completed_at: at('completed'),
		failed_at: at('failed'),
		expired_at: at('expired'),
		cancelling_at: at('cancelling'),
		cancelled_at: at('cancelled'),
		request_counts: {
			total,
			completed: batch.succeededCount,
			failed: attempted - batch.succeededCount,
		},
		usage: batchUsage(batch),
		metadata: batch.metadata,
	};
	return { ...rendered, ...batch.api.batchQuirks?.(rendered) };
}

module.exports = { errorBody, publish, renderBatch };
