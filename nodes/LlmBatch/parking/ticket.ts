import type { INodeExecutionData } from 'n8n-workflow';

import type { JobSummary, OutputFormat, WaitState } from '../../../src/batch';
import { jobItem } from '../items/job-item';
import type { OnError } from '../items/result-items';
import type { RowOptions } from '../items/row-shape';
import type { Failure } from '../runtime/errors';
import type { WaitSettings } from './wait-settings';

/** One output item of Wait. Without a `jobId` it has already failed, and stays as it is. */
export interface JobSlot {
	item: INodeExecutionData;
	jobId?: string;
}

export type Delivery =
	{ kind: 'rows'; options: RowOptions; output: OutputFormat } | { kind: 'jobs'; slots: JobSlot[] };

/**
 * All that a parked wait needs. Parked executions keep it across upgrades, so a later release must
 * still read every earlier `format`.
 */
export interface Ticket {
	format: 1;
	parentExecutionId: string;
	jobIds: string[];
	settings: WaitSettings;
	timeoutAt: number;
	onError: OnError;
	delivery: Delivery;
	state: WaitState;
}

/** The one item that goes round a parked wait. */
export type Progress = {
	state: WaitState;
	/** The wait is over, well or with a `failure`. Any other item is what a crash left behind. */
	isOver?: true;
	failure?: Failure;
};

export function jobItemsOf(slots: JobSlot[], jobs: readonly (JobSummary | null)[]) {
	const byId = new Map(jobs.map((job) => [job?.jobId, job]));
	return slots.map(({ item, jobId }, index) => {
		const job = jobId === undefined ? undefined : byId.get(jobId);
		return job ? jobItem(item, job, index) : item;
	});
}
