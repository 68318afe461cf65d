module.exports = require('./dist/src/batch');
