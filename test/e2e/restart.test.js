const { startN8n } = require('../../scripts/n8n');
const { available, startPostgres } = require('../support/services');
const { sideBySide } = require('./support/side-by-side');

async function start(cleanUps) {
	const postgres = available.postgres ? await startPostgres() : undefined;
	if (postgres) cleanUps.push(postgres.stop);
	return { postgres, n8n: await startN8n() };
}

describe('in an n8n that is killed and restarted', () => {
	sideBySide(start, {
		...require('./restart/parking'),
		...require('./restart/postgres-store'),
		...require('./restart/create'),
		...require('./restart/trigger'),
	});
});
