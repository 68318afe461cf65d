const { createWorld } = require('../../support/job-world');
const { describeCleanUp } = require('../../support/stored-job-scenarios');

describeCleanUp(createWorld);
