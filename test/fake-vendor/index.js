const { answerFor, embeddingFor } = require('./answers');
const { FakeVendor } = require('./fake-vendor');
const { valueFor } = require('./value-for');

const createFakeVendor = (options) => new FakeVendor(options);

module.exports = { createFakeVendor, answerFor, embeddingFor, valueFor };
