const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { NodeHelpers } = require('n8n-workflow');
const { LlmBatch } = require('../../nodes/LlmBatch/LlmBatch.node');
const { LlmBatchTrigger } = require('../../nodes/LlmBatch/LlmBatchTrigger.node');
const { LlmBatchWaiter } = require('../../nodes/LlmBatch/LlmBatchWaiter.node');
const { listAdapters } = require('../../src/batch/registry');

const nodes = [new LlmBatch(), new LlmBatchTrigger(), new LlmBatchWaiter()];
const [main, trigger] = nodes.map(({ description }) => description);

const everyPart = (parts = []) =>
	parts.flatMap((part) => [part, ...everyPart(part.options ?? part.values ?? part.modes)]);

/** The parameters as n8n keeps them: with defaults, and without the values of hidden fields. */
const resolve = (description, parameters) =>
	NodeHelpers.getNodeParameters(description.properties, parameters, true, false, null, description);

describe.each(nodes.map((node) => [node.description.name, node]))('%s', (_name, node) => {
	const { description, methods } = node;

	test.each(listAdapters())('asks only for the credentials of $name and the store', (adapter) => {
		const asked = (store) =>
			description.credentials
				.filter((credential) =>
					NodeHelpers.displayParameter({ provider: adapter.name, store }, credential, null, null),
				)
				.map(({ name }) => name);
		expect(asked('embedded')).toEqual(adapter.connTypes);
		expect(asked('postgres')).toEqual([...adapter.connTypes, 'postgres']);
	});

	test('has the icons and methods that it names', () => {
		for (const icon of Object.values(description.icon)) {
			expect(existsSync(join(__dirname, '../../nodes/LlmBatch', icon.slice(5)))).toBe(true);
		}
		const named = [...description.credentials, ...everyPart(description.properties)]
			.map((part) => part.testedBy ?? part.typeOptions?.searchListMethod)
			.filter(Boolean);
		const offered = Object.keys({ ...methods.credentialTest, ...methods.listSearch });
		expect(named.sort()).toEqual(offered.sort());
	});
});

test('every option explains itself, and every placeholder of a text field is an example', () => {
	const parts = everyPart([...main.properties, ...trigger.properties]);
	const options = parts.filter(({ name }) => name === 'options').flatMap((part) => part.options);
	const isExplained = (option) => option.description ?? option.options?.[0].description;
	expect(options.filter((option) => !isExplained(option))).toEqual([]);
	const examples = parts.filter(({ type, placeholder }) => type === 'string' && placeholder);
	expect(examples.filter(({ placeholder }) => !placeholder.startsWith('e.g. '))).toEqual([]);
});

test('switching between Run, Submit and Estimate keeps the request and its attachments', () => {
	const request = {
		prompt: '={{ $json.text }}',
		outputType: 'jsonSchema',
		jsonSchema: '{}',
		options: { binaryPropertyName: 'scan', maxTokens: 50, reuse: 'never' },
	};
	for (const operation of ['run', 'submit', 'estimate']) {
		for (const { name: provider } of listAdapters()) {
			expect(resolve(main, { ...request, operation, provider })).toMatchObject(request);
		}
	}
});

test('the trigger carries the description that the nodes panel shows for both nodes', () => {
	expect(trigger.description).toBe(main.description);
});
