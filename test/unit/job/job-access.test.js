const { createWorld } = require('../../support/job-world');
const { describeAccess } = require('../../support/stored-job-scenarios');

describeAccess(createWorld);
