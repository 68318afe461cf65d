const { randomBytes } = require('node:crypto');
const flatted = require('flatted');
const { waitFor } = require('../lib/wait-for');
const { summariseRun } = require('./summarise-run');

const ENDED = ['success', 'error', 'crashed', 'canceled'];

/** Sets up the owner of a new n8n, and returns a client for the API that its editor uses. */
async function setUpClient(url) {
	const login = { email: 'owner@example.com', password: `A1${randomBytes(6).toString('hex')}` };
	let cookie = '';

	async function request(method, path, body) {
		const response = await fetch(`${url}/rest${path}`, {
			method,
			// A busy n8n closes an idle connection just as it is used again.
			headers: { cookie, connection: 'close', 'content-type': 'application/json' },
			body: JSON.stringify(body),
		});
		const text = await response.text();
		if (!response.ok)
			throw new Error(`n8n answered ${method} ${path} with ${response.status}: ${text}`);
		cookie = response.headers.getSetCookie()[0]?.split(';')[0] ?? cookie;
		return JSON.parse(text).data;
	}

	async function listExecutions(filter = {}) {
		const query = new URLSearchParams({ filter: JSON.stringify(filter), limit: 100 });
		return (await request('GET', `/executions?${query}`)).results;
	}

	async function getExecution(id) {
		const execution = await request('GET', `/executions/${id}`);
		if (!execution) return undefined;
		return { ...execution, ...summariseRun(flatted.parse(execution.data)) };
	}

	await request('POST', '/owner/setup', { ...login, firstName: 'Local', lastName: 'Owner' });

	return {
		login,
		/** Any call under `/rest`. Resolves to the reply's `data`. */
		request,

		/** Resolves to what a node's `credentials` holds: `{ [type]: { id, name } }`. */
		async createCredential(type, data, name = type) {
			const { id } = await request('POST', '/credentials', { name, type, data });
			return { [type]: { id, name } };
		},

		/** Takes `{ nodes, connections }`, and optionally `name` and `settings`. */
		createWorkflow: ({ settings, ...workflow }) =>
			request('POST', '/workflows', {
				name: 'Test workflow',
				active: false,
				...workflow,
				settings: { executionOrder: 'v1', ...settings },
			}),

		activateWorkflow: ({ id, versionId }) =>
			request('POST', `/workflows/${id}/activate`, { versionId }),

		/** Runs it as the editor does, by default from its first node. Resolves to the execution id. */
		async runWorkflow(workflowData, triggerName = workflowData.nodes[0].name) {
			// n8n 1.x runs the workflow that it is sent, and later releases the saved one.
			const body = { workflowData, triggerToStartFrom: { name: triggerName } };
			return (await request('POST', `/workflows/${workflowData.id}/run`, body)).executionId;
		},

		/** Posts JSON to an active workflow's webhook. Resolves to the `Response`. */
		callWebhook: (path, body = {}) =>
			waitFor(`the webhook ${path} to be registered`, async () => {
				const response = await fetch(`${url}/webhook/${path}`, {
					method: 'POST',
					headers: { connection: 'close', 'content-type': 'application/json' },
					body: JSON.stringify(body),
				});
				return response.status !== 404 && response;
			}),

		/** The newest 100 that match `{ workflowId, status: [...] }`, without their data. */
		listExecutions,
		/** n8n's record, with `outputs`, `hints`, `error` and `data` as `summariseRun` gives them. */
		getExecution,
		stopExecution: (id) => request('POST', `/executions/${id}/stop`),
		/** n8n answers when the new execution has ended or parked. */
		retryExecution: (id, { loadWorkflow = false } = {}) =>
			request('POST', `/executions/${id}/retry`, { loadWorkflow }),

		/** Waits for a status, by default for the end. Fails at once if it ends in another way. */
		waitForExecution(id, status = ENDED, options = {}) {
			const wanted = [status].flat();
			const check = async () => {
				const execution = await getExecution(id);
				if (wanted.includes(execution?.status)) return execution;
				if (!ENDED.includes(execution?.status)) return undefined;
				const reason = execution.error ? `: ${execution.error.message}` : '';
				throw new Error(`Execution ${id} ended as ${execution.status}, not ${wanted}${reason}`);
			};
			return waitFor(`execution ${id} to be ${wanted}`, check, options);
		},
	};
}

module.exports = { setUpClient };
