// The stock nodes that the scenarios put around ours.
const { randomUUID } = require('node:crypto');

const stock = (name, type, typeVersion, parameters = {}) => ({
	name,
	type: `n8n-nodes-base.${type}`,
	typeVersion,
	parameters,
});

const manualTrigger = () => stock('Start', 'manualTrigger', 1);
const splitRows = () => stock('Rows', 'splitOut', 1, { fieldToSplitOut: 'body.rows' });

/** Starts a workflow from the editor with these rows, which come out of the node `Rows`. */
const editorRows = (rows) => [
	manualTrigger(),
	stock('Data', 'set', 3.4, { mode: 'raw', jsonOutput: JSON.stringify({ body: { rows } }) }),
	splitRows(),
];

/** The same for the rows that are posted to a webhook. */
function webhookRows() {
	const path = randomUUID();
	const webhook = stock('Start', 'webhook', 2, { httpMethod: 'POST', path });
	return [{ ...webhook, webhookId: path }, splitRows()];
}

const subTrigger = () =>
	stock('Start', 'executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' });

const callSub = ({ id }, mode = 'once') =>
	stock('Call', 'executeWorkflow', 1.2, {
		workflowId: { __rl: true, mode: 'id', value: id },
		mode,
	});

const readFiles = (fileSelector) => stock('Files', 'readWriteFile', 1, { fileSelector });

/** Adds `paired`: a field of the item that n8n traces each row back to. */
const lookBack = (node = 'Rows', field = 'text', name = 'After') =>
	stock(name, 'set', 3.4, {
		includeOtherFields: true,
		assignments: {
			assignments: [
				{
					id: 'paired',
					name: 'paired',
					type: 'string',
					value: `={{ $('${node}').item.json[${JSON.stringify(field)}] }}`,
				},
			],
		},
	});

/** Connects one more output, in a workflow that `chain` has made. */
function connect({ connections }, from, output, to) {
	const { main } = (connections[from] ??= { main: [] });
	while (main.length <= output) main.push([]);
	main[output] = [{ node: to, type: 'main', index: 0 }];
}

module.exports = {
	callSub,
	connect,
	editorRows,
	lookBack,
	manualTrigger,
	readFiles,
	stock,
	subTrigger,
	webhookRows,
};
