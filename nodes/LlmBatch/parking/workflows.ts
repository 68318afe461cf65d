/*
 * n8n resumes a parked node without running it, so a node cannot poll by parking itself. It runs
 * these inline sub-workflows instead, and their last output becomes its own:
 *
 *   outer:  Start → Watch → Check → Collect     Check goes back to Watch unless the wait is over
 *   inner:  Start → Tick → Done                 Tick goes back to Tick, parking between checks
 *
 * n8n reports an inner execution that was killed as a success. The outer one sees through that and
 * starts another.
 */
import type {
	IConnections,
	IExecuteFunctions,
	INode,
	INodeExecutionData,
	IWorkflowBase,
	IWorkflowSettings,
} from 'n8n-workflow';

import { readConnection } from '../runtime/session';
import type { Progress, Ticket } from './ticket';

export type StepName = 'Watch' | 'Check' | 'Collect' | 'Tick' | 'Done';

/** For each node, the node that each of its outputs leads to. */
type Routes = Partial<Record<StepName | 'Start', StepName[]>>;

export function runOuterWorkflow(node: IExecuteFunctions, ticket: Ticket) {
	const routes: Routes = {
		Start: ['Watch'],
		Watch: ['Check'],
		Check: ['Collect', 'Watch'],
		Collect: [],
	};
	// Collect outputs the rows, so they are saved only where the workflow's own would be.
	const isUnsaved =
		node.getMode() === 'manual' && node.getWorkflowSettings().saveManualExecutions === false;
	return runInline(node, ticket, routes, isUnsaved ? { saveDataSuccessExecution: 'none' } : {});
}

export function runInnerWorkflow(node: IExecuteFunctions, ticket: Ticket) {
	const routes: Routes = { Start: ['Tick'], Tick: ['Tick', 'Done'], Done: [] };
	// n8n can repair a missed hand-over only from a saved execution, so this one holds no items.
	const withoutItems: Ticket = { ...ticket, delivery: { kind: 'jobs', slots: [] } };
	return runInline(node, withoutItems, routes, { saveDataSuccessExecution: 'all' });
}

async function runInline(
	node: IExecuteFunctions,
	ticket: Ticket,
	routes: Routes,
	saving: IWorkflowSettings,
): Promise<INodeExecutionData[]> {
	const { id: workflowId = '', name } = node.getWorkflow();
	const workflow: Partial<IWorkflowBase> = {
		id: workflowId,
		name,
		nodes: Object.keys(routes).map((step, place) => stepNode(node, step, place, ticket)),
		connections: connect(routes),
		settings: {
			...node.getWorkflowSettings(),
			executionOrder: 'v1',
			executionTimeout: -1,
			saveExecutionProgress: false,
			// A failed one holds no rows, and its caller would stay parked for ever if it crashed unsaved.
			saveDataErrorExecution: 'all',
			// A failure reaches the workflow itself, whose error workflow then runs once.
			errorWorkflow: undefined,
			callerPolicy: 'workflowsFromAList',
			callerIds: workflowId,
			...saving,
		},
	};
	const progress: Progress = { state: ticket.state };
	const { executionId, waitTill, data } = await node.executeWorkflow(
		{ code: workflow as IWorkflowBase },
		[{ json: progress }],
		undefined,
		{ parentExecution: { executionId: node.getExecutionId(), workflowId, shouldResume: true } },
	);
	node.setMetadata({ subExecution: { executionId, workflowId } });
	// While parked the node has no items, so that a crash passes nothing on.
	return waitTill ? [] : (data[0] ?? []);
}

function stepNode(node: IExecuteFunctions, step: string, place: number, ticket: Ticket): INode {
	const { type, credentials } = node.getNode();
	const common = { id: step, name: step, position: [220 * place, 0] as [number, number] };
	if (step === 'Start') {
		const parameters = { inputSource: 'passthrough' };
		return {
			...common,
			type: 'n8n-nodes-base.executeWorkflowTrigger',
			typeVersion: 1.1,
			parameters,
		};
	}
	return {
		...common,
		type: type.replace(/[^.]+$/, 'llmBatchWaiter'),
		typeVersion: 1,
		credentials,
		// As JSON text the ticket starts with a brace, so n8n reads nothing in it as an expression.
		parameters: { ...readConnection(node), step, ticket: JSON.stringify(ticket) },
		...(step === 'Watch' && { onError: 'continueRegularOutput' }),
	};
}

function connect(routes: Routes): IConnections {
	return Object.fromEntries(
		Object.entries(routes).map(([from, targets]) => [
			from,
			{ main: targets.map((target) => [{ node: target, type: 'main' as const, index: 0 }]) },
		]),
	);
}
