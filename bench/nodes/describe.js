const { nodeType } = require('../../test/support/test-nodes');

const textParameter = (name) => ({ name, type: 'string', default: '' });

/** The description of a benchmark node with these text parameters. */
const describe = (name, parameters) => nodeType(name, parameters.map(textParameter)).description;

module.exports = { describe };
