import { describeError, LlmBatchInputError, type BatchRequest } from '../../contract';
import { createEncoder, SpooledPayload } from '../../payload';
import type { BatchRecord } from '../../store';
import { sumOf, TaskPool } from '../../util';
import { NOTHING_RESERVED, queuedTokens } from '../lifecycle';
import type { JobContext, JobEvent, Pacing, Phase } from '../state';
import { customIdOf, newBatchKey } from '../state/custom-id';
import { lastFault, runPhase } from '../state/events';
import { queueLimitOf } from '../state/pacing';
import { queueOf, roomIn } from '../state/queue-limit';
import { estimateTokens } from '../state/stored-request';
import { admitWave } from './budget';
import { loadAttachments, reserve, toRequest, type DueRequest } from './due-requests';
import { failUnsendable, submitBatch, type Draft, type UnsendableRow } from './submit-batch';

const UPLOADS_AT_ONCE = 3;

/** One of the vendor's queues, during one round of sending. */
interface Lane {
	queue: string;
	room: number;
	batchTokens: number;
	/** Nothing of ours is queued, so one row goes even if it seems too large. */
	isEmpty: boolean;
	wasRefused?: boolean;
	draft?: Draft;
}

/** Sends the due rows, split by count, bytes and model, as far as queues and budget allow. */
export async function* sendBatches(
	context: JobContext,
	batches: BatchRecord[],
	pacing: Pacing,
): Phase {
	const { adapter, clock, job } = context;
	const lanes = new Map<string, Lane>();
	for (const model of job.settings.models) {
		const queue = queueOf(adapter, model);
		const queued = queuedTokens(batches, queue);
		const room = roomIn(queueLimitOf(pacing, queue), queued, clock.now());
		lanes.set(queue, { queue, ...room, isEmpty: queued === 0 });
	}
	const hasRoom = () => [...lanes.values()].some(({ room }) => room > 0);
	if (!hasRoom() || !(await context.maySpend())) return;

	const { spec } = await context.output();
	const encode = createEncoder(adapter, spec);
	const uploads = new TaskPool(UPLOADS_AT_ONCE);
	const unsendable: UnsendableRow[] = [];
	const events: JobEvent[] = [];
	const isHalted = () => uploads.hasFailed || lastFault(events) !== undefined;
	try {
		const wave = await admitWave(
			context,
			sumOf([...lanes.values()], ({ room }) => room),
		);
		events.push({ kind: 'budgetChecked', room: wave.room });
		for await (const requests of wave.requests) {
			await addAll(requests);
			if (isHalted() || !hasRoom()) break;
		}
		for (const lane of lanes.values()) await dispatch(lane);
	} finally {
		for (const lane of lanes.values()) await lane.draft?.payload.close();
		await uploads.settle();
		yield* events;
		uploads.throwIfFailed();
	}
	await failUnsendable(context, unsendable);

	/** The hot loop: it awaits only to start, write or send a batch, or to read a file. */
	async function addAll(requests: DueRequest[]): Promise<void> {
		for (const due of requests) {
			const { model } = due.shared;
			const lane = lanes.get(queueOf(adapter, model))!;
			const tokens = estimateTokens(due, job.settings);
			if (tokens > lane.room && !lane.isEmpty) lane.room = 0;
			if (lane.room <= 0) continue;
			if (lane.draft && lane.draft.tokens + tokens > lane.batchTokens) await dispatch(lane);

			const request = toRequest(context, due);
			if (due.attachments) request.attachments = await loadAttachments(context, due);
			try {
				let draft = (lane.draft ??= await openDraft(lane, model));
				if (!tryAdd(draft, request)) {
					await dispatch(lane);
					draft = lane.draft = await openDraft(lane, model);
					tryAdd(draft, request);
				}
				draft.rows.push(due.row);
				draft.tokens += tokens;
				draft.reservation = reserve(draft.reservation, due);
				lane.room -= tokens;
				lane.isEmpty = false;
				if (draft.payload.needsFlush) await draft.payload.flush();
			} catch (error) {
				if (!(error instanceof LlmBatchInputError)) throw error;
				unsendable.push({ row: due.row, reason: describeError(error) });
			}
		}
	}

	function tryAdd({ key, payload }: Draft, request: BatchRequest): boolean {
		const customId = customIdOf(key, payload.requestCount);
		if (payload.add(encode(request, customId), customId)) return true;
		if (payload.requestCount > 0) return false;
		throw new LlmBatchInputError(
			`The request alone is over the ${adapter.maxPayloadBytes} bytes that a batch may have`,
			'Shorten the prompt or shrink its attachments.',
		);
	}

	async function openDraft({ queue }: Lane, model: string): Promise<Draft> {
		const payload = await SpooledPayload.open(adapter, model, spec);
		return {
			key: newBatchKey(),
			queue,
			payload,
			rows: [],
			tokens: 0,
			reservation: NOTHING_RESERVED,
		};
	}

	async function dispatch(lane: Lane): Promise<void> {
		const { draft } = lane;
		if (!draft) return;
		lane.draft = undefined;
		await uploads.start(async () => {
			try {
				if (draft.rows.length === 0 || isHalted() || lane.wasRefused) return;
				await draft.payload.finish();
				if (await runPhase(submitBatch(context, draft), events)) return;
				lane.wasRefused = true;
				lane.room = 0;
			} finally {
				await draft.payload.close();
			}
		});
	}
}
