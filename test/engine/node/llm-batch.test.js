// One test file, because loading n8n's engine takes longer than most of these suites.
require('./harness');

describe('operations', () => void require('./operations'));
describe('failures', () => void require('./failures'));
describe('rows', () => void require('./rows'));
describe('reuse', () => void require('./reuse'));
describe('guards', () => void require('./guards'));
describe('recovery', () => void require('./recovery'));
