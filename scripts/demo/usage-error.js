/** A mistake in what the demo was given. Its message is shown without a stack trace. */
class UsageError extends Error {}

module.exports = { UsageError };
