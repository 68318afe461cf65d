/** A vendor's refusal. Each vendor renders it in its own shape. */
class ApiError extends Error {
	constructor(status, message, { code, param, line, failedGeneration } = {}) {
		super(message);
		Object.assign(this, { status, code, param, line, failedGeneration });
	}
}

function refuse(status, message, details) {
	throw new ApiError(status, message, details);
}

/** The refusal that `action` throws, if any. A bug in the fake or in a test's script still throws. */
function refusalOf(action) {
	try {
		action();
	} catch (error) {
		if (error instanceof ApiError) return error;
		throw error;
	}
}

module.exports = { ApiError, refuse, refusalOf };
