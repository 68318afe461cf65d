import { randomBytes } from 'node:crypto';

import { DAY } from '../../contract';
import type { JobRecord, Sql } from '../../store';
import { findJob, insertJob, updateJob } from '../../store/jobs';
import { linkRequests, linkUnsentRows, ownRequestId, ROWS_PER_QUERY } from '../../store/links';
import { deleteJob } from '../../store/purge';
import { insertRequests } from '../../store/requests';
import { digestOf } from '../../util';
import { ABANDONED_JOB_LIFE, isPriced, loadPrices, newBatchKey } from '../state';
import type { BatchContext, JobSettings, Pacing } from '../state';
import { Forecaster } from './forecaster';
import { InputWriter } from './input-writer';
import { InputReader, type JobInput } from './read-input';
import { LEFT_OUT, ReuseMatcher, type Matches } from './reuse-matcher';

/** Stores the rows, matches each with earlier requests and gives the job's id. It sends nothing. */
export async function createJob(context: BatchContext, input: JobInput): Promise<string> {
	const { store, clock, credentialKey } = context;
	const { origin } = input;
	const reader = await InputReader.open(context, input);
	const now = clock.now();
	const draft = await insertJob(store, {
		id: `job_${randomBytes(16).toString('hex')}`,
		scope: reader.scope,
		credential_key: credentialKey,
		workflow_id: origin.workflowId,
		channel: reader.options.channel || null,
		execution_id: origin.executionId,
		detached: Number(origin.detached ?? false),
		state: 'planning',
		settings: '{}',
		pacing: '{}',
		created_at: now,
		touched_at: now,
		purge_at: now + DAY,
	});
	const writer = new InputWriter(store, draft.seq);
	let jobId: string | undefined;
	try {
		jobId = await plan(context, input, reader, writer, draft);
		return jobId;
	} finally {
		if (jobId !== draft.id) {
			await writer.abandon();
			// If this fails too, the clean-up takes the draft a day later.
			await store.change(draft.scope, (tx) => deleteJob(tx, draft.seq, now)).catch(() => {});
		}
	}
}

async function plan(
	context: BatchContext,
	{ rows, origin }: JobInput,
	reader: InputReader,
	writer: InputWriter,
	draft: JobRecord,
): Promise<string> {
	const { store, adapter, clock, signal } = context;
	const { options, keys, requests } = reader;
	const prices = await loadPrices(adapter, options);
	const forecaster = new Forecaster(options, prices);
	const budget = options.maxCostUsd;

	for await (const row of rows) {
		const request = reader.read(row);
		if (request && budget !== undefined) forecaster.add(keys.length - 1, request);
		writer.add(row.data, request, request?.attachments && (await writer.storeAttachments(request)));
		if (writer.isFull) {
			signal?.throwIfAborted();
			await writer.flush();
		}
	}
	if (options.tier === 'batch' && keys.length > 0) {
		adapter.checkCustomIdLength(newBatchKey(), Math.min(keys.length, adapter.maxRequests));
	}
	// The digest guards against a run key that comes round again, as after a database reset.
	const inputDigest = await writer.finish();
	const runKey = origin.runKey && digestOf(draft.scope + origin.runKey + inputDigest);
	const findSameRun = async (sql: Sql) => runKey && (await findJob(sql, 'run_key', runKey))?.id;
	const sameRun = await findSameRun(store);
	if (sameRun) return sameRun;

	const matcher = new ReuseMatcher(context, options, origin);
	const matchedAt = await store.version(draft.scope);
	let matches = await matcher.match(store, keys);
	if (budget !== undefined) forecaster.assertWithin(budget, requests, matches);

	const models = [...requests.models];
	const settings: JobSettings = {
		...options,
		provider: adapter.name,
		models,
		priced: models.every((model) => isPriced(prices, options, model)),
		maxTokens: Number.isFinite(requests.maxTokens) ? requests.maxTokens : null,
		rowCount: keys.length,
		note: origin.note,
	};
	return store.change(draft.scope, async (tx, version) => {
		// Another execution may have planned or sent the same rows meanwhile.
		const twin = await findSameRun(tx);
		if (twin) return twin;
		if (version !== matchedAt) matches = await matcher.match(tx, keys);
		await linkRows(tx, draft.seq, reader, matches);
		const pacing: Pacing = { preflightDue: options.preflight, queues: [] };
		await updateJob(tx, draft.seq, {
			state: 'in_progress',
			run_key: runKey,
			settings: JSON.stringify(settings),
			pacing: JSON.stringify(pacing),
			touched_at: clock.now(),
			purge_at: clock.now() + ABANDONED_JOB_LIFE,
		});
		return draft.id;
	});
}

async function linkRows(tx: Sql, job: number, { keys, unsent }: InputReader, matches: Matches) {
	for (let first = 0; first < keys.length; first += ROWS_PER_QUERY) {
		const newKeys: (string | null)[] = [];
		const requestIds = keys.slice(first, first + ROWS_PER_QUERY).map((key, offset) => {
			const match = matches.ids[first + offset];
			const isNew = key !== null && match === undefined;
			newKeys.push(isNew ? key : null);
			return isNew
				? ownRequestId(job, first + offset)
				: match === LEFT_OUT
					? null
					: (match ?? null);
		});
		await insertRequests(tx, ownRequestId(job, first), newKeys);
		await linkRequests(tx, job, first, requestIds);
	}
	for (let first = 0; first < unsent.length; first += 1000) {
		await linkUnsentRows(tx, job, unsent.slice(first, first + 1000));
	}
}
