const { createWorld } = require('../../support/job-world');
const { describeCancel } = require('../../support/stored-job-scenarios');

describeCancel(createWorld);
