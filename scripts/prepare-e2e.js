// Does the slow part of the end-to-end tests once, outside any test's time limit.
const { installN8n, N8N_VERSIONS } = require('./n8n/install-n8n');
const { installPackage } = require('./n8n/install-package');

Promise.all([...Object.values(N8N_VERSIONS).map(installN8n), installPackage()]).catch((error) => {
	console.error(error.message);
	process.exitCode = 1;
});
