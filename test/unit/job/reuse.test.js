const { createWorld } = require('../../support/job-world');
const { describeReuse } = require('../../support/stored-job-scenarios');

describeReuse(createWorld);
