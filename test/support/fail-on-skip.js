const { relative } = require('node:path');

/** A Jest reporter that fails the run if any test did not run, and names those tests. */
class FailOnSkip {
	#error;

	onRunComplete(_contexts, { testResults }) {
		const skipped = testResults.flatMap(({ testFilePath, testResults: tests }) =>
			tests
				.filter(({ status }) => status !== 'passed' && status !== 'failed')
				.map(({ fullName }) => `  ${relative(process.cwd(), testFilePath)}: ${fullName}`),
		);
		if (skipped.length === 0) return;
		this.#error = new Error(
			`In CI every test must run. These were skipped:\n${skipped.join('\n')}`,
		);
		// Jest takes its exit code from a reporter's error, but does not print it.
		console.error(`\n${this.#error.message}`);
	}

	getLastError() {
		return this.#error;
	}
}

module.exports = FailOnSkip;
