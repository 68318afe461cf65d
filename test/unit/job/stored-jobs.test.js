const { createWorld } = require('../../support/job-world');
const { describeStoredJobs } = require('../../support/stored-job-scenarios');

describeStoredJobs(createWorld);
