// Runs SQLite off the main thread: `node:sqlite` is synchronous, and a commit waits for the disk.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { parentPort, workerData } from 'node:worker_threads';

import type { DriverError } from './backend';

export type SqliteQuery = [text: string, parameters: readonly unknown[]];
/** `rows` are lists of values, or the JSON of such lists. */
export type SqliteReply =
	| { columns: string[]; rows: unknown[] | string; changes: number }
	| { error: string; errcode?: number };

/** Many small rows cross threads fastest as JSON, and a few large ones as they are. */
const MANY_ROWS = 100;

const MAX_CACHED_STATEMENTS = 200;
const IDLE_MS = 1000;
const STATEMENTS_PER_CHECKPOINT = 1000;

const path = workerData as string;
mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
const database = new DatabaseSync(path);
// `synchronous = full`: an intent must be on the disk before its create leaves.
// `secure_delete`: purged text must not linger in pages that stay in use.
database.exec(`
	pragma busy_timeout = 60000; pragma page_size = 8192; pragma auto_vacuum = incremental;
	pragma journal_mode = wal; pragma synchronous = full; pragma cache_size = -32000;
	pragma wal_autocheckpoint = 32000; pragma journal_size_limit = 8388608; pragma secure_delete = fast`);

const statements = new Map<string, StatementSync>();

function prepare(text: string): StatementSync {
	let statement = statements.get(text);
	if (!statement) {
		if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
		statement = database.prepare(text);
		statement.setReturnArrays(true);
		statements.set(text, statement);
	}
	return statement;
}

function run([text, parameters]: SqliteQuery): SqliteReply {
	const statement = prepare(text);
	const values = parameters as SQLInputValue[];
	const columns = statement.columns().map(({ name }) => name);
	if (columns.length === 0 && !text.startsWith('pragma')) {
		return { columns, rows: [], changes: Number(statement.run(...values).changes) };
	}
	const rows = statement.all(...values);
	return {
		columns,
		rows: rows.length < MANY_ROWS ? rows : JSON.stringify(rows),
		changes: rows.length,
	};
}

// The log is folded into the file when the store is idle, so as not to hold up a large job, which
// has few statements. Small jobs that leave no pause have many, and each of their commits adds pages.
let sinceCheckpoint = 0;
const idle = setTimeout(checkpoint, IDLE_MS).unref();

function checkpoint(): void {
	try {
		database.exec('pragma wal_checkpoint(passive)');
		sinceCheckpoint = 0;
	} catch {
		// A transaction is open or the disk is full. A later call tries again.
	}
}

parentPort?.on('message', (query: SqliteQuery | 'close') => {
	if (query === 'close') {
		clearTimeout(idle);
		database.close();
		parentPort?.close();
		return;
	}
	idle.refresh();
	try {
		parentPort?.postMessage(run(query));
	} catch (error) {
		const { message, errcode } = error as DriverError;
		parentPort?.postMessage({ error: message, errcode } satisfies SqliteReply);
	}
	if (++sinceCheckpoint >= STATEMENTS_PER_CHECKPOINT && !database.isTransaction) checkpoint();
});
