const { execFile } = require('node:child_process');
const { pathWithNode24 } = require('./paths');

/** Runs a program to its end. Its output is shown only if it fails. */
function run(program, args, { env, inherit = true, ...options } = {}) {
	const environment = { ...(inherit && process.env), PATH: pathWithNode24, ...env };
	return new Promise((resolve, reject) => {
		execFile(
			program,
			args,
			{ maxBuffer: Infinity, env: environment, ...options },
			(error, stdout) => (error ? reject(new Error(error.message + stdout)) : resolve(stdout)),
		);
	});
}

module.exports = { run };
