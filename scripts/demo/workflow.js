const { chain } = require('../n8n/chain');

const EXTRACT_NODE = 'Extract From File';
const BATCH_NODE = 'LLM Batch';

/** Braces in a column's name would end the expression. */
const quote = (name) => JSON.stringify(name).replaceAll('{', '\\x7b').replaceAll('}', '\\x7d');

/** Reads the CSV at `path` and asks for a summary of one of its columns. */
function demoWorkflow({ path, column, provider, model, credentials }) {
	return {
		name: 'LLM Batch demo',
		// Left out, n8n stores null, on which the editor's second Execute step fails.
		pinData: {},
		...chain(
			{ name: 'Start', type: 'n8n-nodes-base.manualTrigger' },
			{
				name: 'Read File',
				type: 'n8n-nodes-base.readWriteFile',
				parameters: { fileSelector: path },
			},
			{
				name: EXTRACT_NODE,
				type: 'n8n-nodes-base.extractFromFile',
				parameters: {
					operation: 'csv',
					options: { includeEmptyCells: true },
				},
			},
			{
				name: BATCH_NODE,
				type: 'n8n-nodes-llm-batch.llmBatch',
				credentials,
				parameters: {
					provider,
					model: { __rl: true, mode: 'id', value: model },
					prompt: `=Summarise in one short sentence: {{ $json[${quote(column)}] }}`,
					outputType: 'text',
					options: {},
				},
			},
		),
	};
}

module.exports = { BATCH_NODE, demoWorkflow, EXTRACT_NODE };
