import { LlmBatchStoreError } from '../contract';
import {
	Kysely,
	sql,
	type Dialect,
	type Driver,
	type QueryResult,
	type RawBuilder,
} from './kysely';
import { migrate } from './migrations';
import type { Tables } from './tables';

export interface SqlConnection {
	query(
		text: string,
		parameters: readonly unknown[],
	): Promise<{ rows: unknown[]; changes: number }>;
	release(): void;
}

/** `errcode` is SQLite's result code. */
export type DriverError = NodeJS.ErrnoException & { errcode?: number };

/** All that differs between two databases. */
export interface SqlBackend extends Omit<Dialect, 'createDriver'> {
	/** For messages, with no secret in it. */
	description: string;
	remedy: string;
	/** Whether waiting cannot cure an error of the driver, such as a missing table. */
	isLasting(error: DriverError): boolean;
	schema?: string;
	begin: string;
	/** The column type of a key that counts up and is never used twice. */
	serialKey: string;
	/** Runs first in the migrating transaction, so that only one process migrates. */
	beforeMigration: string[];
	/** Gives the space of purged content back. */
	afterPurge: string[];
	/** A subquery with the columns `position` (from 0) and `value`, from one JSON parameter. */
	unnest(json: string, type: 'bigint' | 'text'): RawBuilder<unknown>;
	isOneOf(column: RawBuilder<unknown>, values: readonly number[]): RawBuilder<boolean>;
	connect(): Promise<SqlConnection>;
	close(): Promise<void>;
}

/** What a query runs on: the store itself, or one of its transactions. */
export class Sql {
	constructor(
		readonly db: Kysely<Tables>,
		protected readonly backend: SqlBackend,
	) {}

	/** Thousands of values as one parameter, which is far cheaper than one parameter each. */
	numbers(values: readonly (number | null)[]) {
		return this.list<number>(values, 'bigint');
	}

	strings(values: readonly (string | null)[]) {
		return this.list<string>(values, 'text');
	}

	isOneOf(column: 'id' | 'seq' | 'job', values: readonly number[]) {
		return this.backend.isOneOf(sql.ref(column), values);
	}

	private list<Value>(values: readonly unknown[], type: 'bigint' | 'text') {
		const subquery = this.backend.unnest(JSON.stringify(values), type);
		return sql<{ position: number; value: Value }>`(${subquery})`.as('list');
	}
}

/** Jobs, requests, batches and answers. It holds no secret. */
export class Store extends Sql {
	static async open(backend: SqlBackend): Promise<Store> {
		const root = new Kysely<Tables>({
			dialect: { ...backend, createDriver: () => createDriver(backend) },
		});
		const store = new Store(backend.schema ? root.withSchema(backend.schema) : root, backend);
		try {
			await migrate(store.db, backend);
		} catch (error) {
			await store.close();
			throw error;
		}
		return store;
	}

	/**
	 * Changes to one scope's requests run one at a time, on every machine. `work` is given the
	 * scope's version before this change, and must use only the `Sql` it is given.
	 */
	change<Result>(scope: string, work: (tx: Sql, version: number) => Promise<Result>) {
		return this.db.transaction().execute(async (tx) => {
			const { version } = await tx
				.insertInto('scopes')
				.values({ key: scope, version: 1 })
				.onConflict((conflict) =>
					conflict.column('key').doUpdateSet((eb) => ({ version: eb('scopes.version', '+', 1) })),
				)
				.returning('version')
				.executeTakeFirstOrThrow();
			return work(new Sql(tx, this.backend), version - 1);
		});
	}

	/** Rises with every change, so that an unchanged job need not be counted again. */
	async version(scope: string): Promise<number> {
		const query = this.db.selectFrom('scopes').select('version').where('key', '=', scope);
		return (await query.executeTakeFirst())?.version ?? 0;
	}

	async reclaimSpace(): Promise<void> {
		for (const statement of this.backend.afterPurge) await sql.raw(statement).execute(this.db);
	}

	close(): Promise<void> {
		return this.backend.close();
	}
}

const IF_DAMAGED = 'If a table is missing or damaged, restore the store from a backup.';

function createDriver(backend: SqlBackend): Driver {
	const explain = (error: DriverError): never => {
		const isLasting = backend.isLasting(error);
		throw new LlmBatchStoreError(
			`The job store (${backend.description}) cannot be used: ${error.message || error.code}`,
			isLasting ? `${backend.remedy} ${IF_DAMAGED}` : backend.remedy,
			!isLasting,
		);
	};
	const unwrap = (connection: unknown) => (connection as { sql: SqlConnection }).sql;
	const run = async (connection: unknown, text: string) => {
		await unwrap(connection).query(text, []).catch(explain);
	};
	return {
		init: () => Promise.resolve(),
		destroy: () => Promise.resolve(),
		async acquireConnection() {
			const connection = await backend.connect().catch(explain);
			return {
				sql: connection,
				async executeQuery<Row>(query: { sql: string; parameters: readonly unknown[] }) {
					const result = await connection.query(query.sql, query.parameters).catch(explain);
					return { rows: result.rows as Row[], numAffectedRows: BigInt(result.changes) };
				},
				streamQuery<Row>(): AsyncIterableIterator<QueryResult<Row>> {
					throw new Error('The store reads in pages, not streams');
				},
			};
		},
		beginTransaction: (connection) => run(connection, backend.begin),
		commitTransaction: (connection) => run(connection, 'commit'),
		// A full disk or a lost connection has rolled back already, and its error is the one to show.
		rollbackTransaction: (connection) => run(connection, 'rollback').catch(() => {}),
		releaseConnection: (connection) => Promise.resolve(unwrap(connection).release()),
	};
}
