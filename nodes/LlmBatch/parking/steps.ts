import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { toFailure } from '../runtime/errors';
import { collect } from './collect';
import { tick } from './tick';
import type { Progress, Ticket } from './ticket';
import { runInnerWorkflow, type StepName } from './workflows';

/** More restarts than this are no run of crashes, but a wait that cannot run at all. */
const MAX_RESTARTS = 100;

type Step = (
	node: IExecuteFunctions,
	ticket: Ticket,
	progress: Progress,
) => Promise<INodeExecutionData[][]>;

const steps: Record<StepName, Step> = {
	async Watch(node, ticket) {
		try {
			return [await runInnerWorkflow(node, ticket)];
		} catch (error) {
			const json: Progress = { state: ticket.state, isOver: true, failure: toFailure(error) };
			return [[{ json }]];
		}
	},

	Check(node, ticket, progress) {
		if (progress.isOver) return Promise.resolve([[{ json: progress }], []]);
		if (node.getWorkflowDataProxy(0).$thisRunIndex < MAX_RESTARTS) {
			return Promise.resolve([[], [{ json: {} }]]);
		}
		const failure = {
			message: `The wait was interrupted ${MAX_RESTARTS} times`,
			remedy: "Look for the cause in n8n's log. Running the node again buys nothing twice.",
		};
		const json: Progress = { state: ticket.state, isOver: true, failure };
		return Promise.resolve([[{ json }], []]);
	},

	Collect: async (node, ticket, progress) => [await collect(node, ticket, progress)],

	Tick: tick,

	Done: (node) => Promise.resolve([node.getInputData()]),
};

export function runStep(node: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	const { step, ticket } = node.getNode().parameters as { step: StepName; ticket: string };
	return steps[step](node, JSON.parse(ticket) as Ticket, node.getInputData()[0]?.json as Progress);
}
