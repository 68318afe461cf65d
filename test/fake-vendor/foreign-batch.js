const { DEFAULT_MODELS, dimensionsOf, purposeOf } = require('./models');

/** Adds a batch that another client of the same account made. */
function addForeignBatch(account, api, options) {
	const { requestCount = options.customIds?.length ?? 1, embedding = false, schema } = options;
	const prompts =
		options.prompts ?? Array.from({ length: requestCount }, (_, i) => `Foreign row ${i}`);
	const model =
		options.model ??
		(account.modelsOf(api.name) ?? DEFAULT_MODELS.openai).find(
			(name) => purposeOf(name) === (embedding ? 'embedding' : 'chat'),
		);
	const dimensions = embedding ? (options.dimensions ?? dimensionsOf(model)) : undefined;
	const requests = prompts.map((prompt, index) =>
		account.readRequest(
			api,
			options.customIds?.[index] ?? `request-${index}`,
			undefined,
			(_, request) => Object.assign(request, { model, prompt, schema, embedding, dimensions }),
		),
	);
	const batch = account.addBatch(api, {
		foreign: true,
		requests,
		model,
		embedding,
		endpoint: options.endpoint ?? (embedding ? '/v1/embeddings' : '/v1/chat/completions'),
		inputFileIds: [api.fileId?.(account.random)],
		metadata: options.metadata ?? null,
		displayName: options.displayName ?? 'made-elsewhere',
		held: options.hold ?? account.hold,
		createdAt: options.createdAt ?? account.time(),
	});
	account.catchUp();
	return batch;
}

module.exports = { addForeignBatch };
