import { describeError, LlmBatchInputError } from '../../contract';
import type { BatchRequest, OutputSpec, RequestEncoder } from '../../contract';
import { createEncoder, SpooledPayload } from '../../payload';
import type { BatchRecord } from '../../store';
import { TaskPool } from '../../util';
import { queuedTokens } from '../lifecycle';
import type { JobContext, JobEvent, Pacing, Phase } from '../state';
import { customIdOf, newBatchKey } from '../state/custom-id';
import { lastFault, runPhase, toPhase } from '../state/events';
import { queueLimitOf } from '../state/pacing';
import { queueOf, roomIn } from '../state/queue-limit';
import { estimateTokens } from '../state/stored-request';
import type { Budget } from './budget';
import { dueRequests, loadAttachments, toRequest, type DueRequest } from './due-requests';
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
	budget: Budget,
): Phase {
	const { adapter, clock, job } = context;
	const lanes = new Map<string, Lane>();
	for (const model of job.settings.models) {
		const queue = queueOf(adapter, model);
		const queued = queuedTokens(batches, queue);
		const room = roomIn(queueLimitOf(pacing, queue), queued, clock.now());
		lanes.set(queue, { queue, ...room, isEmpty: queued === 0 });
	}
	if (!hasRoom(lanes) || !(await context.maySpend())) return;
	const { spec } = await context.output();
	yield* toPhase((events) => new BatchSender(context, lanes, budget, spec, events).run());
}

const hasRoom = (lanes: Map<string, Lane>) => [...lanes.values()].some(({ room }) => room > 0);

class BatchSender {
	private readonly uploads = new TaskPool(UPLOADS_AT_ONCE);
	private readonly unsendable: UnsendableRow[] = [];
	private readonly encode: RequestEncoder;

	constructor(
		private readonly context: JobContext,
		private readonly lanes: Map<string, Lane>,
		private readonly budget: Budget,
		private readonly spec: OutputSpec,
		private readonly events: JobEvent[],
	) {
		this.encode = createEncoder(context.adapter, spec);
	}

	async run(): Promise<void> {
		try {
			for await (const requests of dueRequests(this.context)) {
				await this.addAll(requests);
				if (this.budget.isExhausted || this.isHalted || !hasRoom(this.lanes)) break;
			}
			for (const lane of this.lanes.values()) await this.dispatch(lane);
		} finally {
			for (const lane of this.lanes.values()) await lane.draft?.payload.close();
			await this.uploads.drain();
		}
		await failUnsendable(this.context, this.unsendable);
	}

	private get isHalted(): boolean {
		return this.uploads.hasFailed || lastFault(this.events) !== undefined;
	}

	/** The hot loop: it awaits only to start, write or send a batch, or to read a file. */
	private async addAll(requests: DueRequest[]): Promise<void> {
		for (const due of requests) {
			const { model } = due.shared;
			const lane = this.lanes.get(queueOf(this.context.adapter, model))!;
			const tokens = estimateTokens(due);
			if (tokens > lane.room && !lane.isEmpty) lane.room = 0;
			if (lane.room <= 0) continue;
			if (lane.draft && lane.draft.tokens + tokens > lane.batchTokens) await this.dispatch(lane);

			const request = toRequest(this.context, due);
			if (due.attachments) request.attachments = await loadAttachments(this.context, due);
			const cost = this.budget.reserve(model, tokens, 'batch');
			if (cost === null) return;
			try {
				let draft = (lane.draft ??= await this.openDraft(lane, model));
				if (!this.tryAdd(draft, request)) {
					await this.dispatch(lane);
					draft = lane.draft = await this.openDraft(lane, model);
					this.tryAdd(draft, request);
				}
				draft.rows.push(due.row);
				draft.tokens += tokens;
				draft.cost += cost;
				lane.room -= tokens;
				lane.isEmpty = false;
				if (draft.payload.needsFlush) await draft.payload.flush();
			} catch (error) {
				if (!(error instanceof LlmBatchInputError)) throw error;
				this.budget.settle(cost);
				this.unsendable.push({ row: due.row, reason: describeError(error) });
			}
		}
	}

	private tryAdd({ key, payload }: Draft, request: BatchRequest): boolean {
		const customId = customIdOf(key, payload.requestCount);
		if (payload.add(this.encode(request, customId), customId)) return true;
		if (payload.requestCount > 0) return false;
		throw new LlmBatchInputError(
			`The request alone is over the ${this.context.adapter.maxPayloadBytes} bytes that a batch may have`,
			'Shorten the prompt or shrink its attachments.',
		);
	}

	private async openDraft({ queue }: Lane, model: string): Promise<Draft> {
		const payload = await SpooledPayload.open(this.context.adapter, model, this.spec);
		return { key: newBatchKey(), queue, payload, rows: [], tokens: 0, cost: 0 };
	}

	private async dispatch(lane: Lane): Promise<void> {
		const { draft } = lane;
		if (!draft) return;
		lane.draft = undefined;
		await this.uploads.start(async () => {
			try {
				if (draft.rows.length === 0 || this.isHalted || lane.wasRefused) return;
				await draft.payload.finish();
				if (await runPhase(submitBatch(this.context, draft), this.events)) return;
				lane.wasRefused = true;
				lane.room = 0;
			} finally {
				await draft.payload.close();
			}
		});
	}
}
