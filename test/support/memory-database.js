// An in-memory SQLite database that several stores can share, as processes share a file.
const { DatabaseSync } = require('node:sqlite');
const { sqliteBackend } = require('../../src/batch/store/sqlite');
const { Store } = require('../../src/batch/store/store');

class MemoryDatabase {
	sqlite = new DatabaseSync(':memory:');
	#statements = new Map();

	run(text, parameters = []) {
		if (!this.#statements.has(text)) {
			const statement = this.sqlite.prepare(text);
			const givesRows = statement.columns().length > 0 || text.startsWith('pragma');
			this.#statements.set(text, { statement, givesRows });
		}
		const { statement, givesRows } = this.#statements.get(text);
		if (!givesRows) {
			return { rows: [], changes: Number(statement.run(...parameters).changes) };
		}
		const rows = statement.all(...parameters).map((row) => ({ ...row }));
		return { rows, changes: rows.length };
	}

	/** Faster than a new database, whose statements must be prepared again. */
	clear() {
		if (this.sqlite.isTransaction) this.run('rollback');
		const tables = "select name from sqlite_schema where type = 'table' and name != 'store_format'";
		for (const { name } of this.run(tables).rows) this.run(`delete from ${name}`);
		return this;
	}

	/** `query` stands between the store and the database, to watch it or to make it fail. */
	open(query = (text, parameters) => this.run(text, parameters)) {
		const connection = { query: async (...statement) => query(...statement), release() {} };
		return Store.open(sqliteBackend('memory', connection, async () => {}));
	}
}

module.exports = { MemoryDatabase };
