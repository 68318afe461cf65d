import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

import type { FunctionsBase } from 'n8n-workflow';

import {
	EMBEDDED_STORE_FILE,
	LlmBatchInputError,
	openEmbeddedStore,
	openPostgresStore,
	type Store,
} from '../../../src/batch';

export type StoreKind = 'embedded' | 'postgres';

type StoreNode = Pick<FunctionsBase, 'getCredentials' | 'getNode'>;

interface PostgresCredential {
	host: string;
	port: number;
	database: string;
	user: string;
	password: string;
	ssl?: string;
	allowUnauthorizedCerts?: boolean;
	sshTunnel?: boolean;
}

/** One per database, shared by all executions. An idle one holds no connection and no timer. */
const stores = new Map<string, Promise<Store>>();

function shared(key: string, open: () => Promise<Store>): Promise<Store> {
	let store = stores.get(key);
	if (!store) {
		stores.set(key, (store = open()));
		store.catch(() => stores.delete(key));
	}
	return store;
}

export function openStore(node: StoreNode, kind: StoreKind) {
	return kind === 'postgres' ? postgresStore(node) : embeddedStore();
}

/** Closes every store, for a host that is about to remove their files. */
export async function closeStores(): Promise<void> {
	const open = [...stores.values()];
	stores.clear();
	await Promise.allSettled(open.map(async (store) => (await store).close()));
}

async function embeddedStore(): Promise<Store> {
	if (process.env.EXECUTIONS_MODE === 'queue' || process.argv[2] === 'worker') {
		throw new LlmBatchInputError(
			"The embedded 'Job Store' cannot be used in queue mode, where workers share no disk",
			"Set 'Job Store' to Postgres and select a Postgres credential. Nothing was sent.",
		);
	}
	const folder = join(process.env.N8N_USER_FOLDER ?? homedir(), '.n8n', 'llm-batch');
	const open = () => shared(folder, () => openEmbeddedStore(folder));
	const opening = open();
	const store = await opening;
	if (existsSync(join(folder, EMBEDDED_STORE_FILE))) return store;
	// A file deleted while open still takes writes, and would lose them at the next restart.
	if (stores.get(folder) === opening) stores.delete(folder);
	return open();
}

async function postgresStore(node: StoreNode): Promise<Store> {
	if (!node.getNode().credentials?.postgres) {
		throw new LlmBatchInputError(
			"No credential is selected for the Postgres 'Job Store'",
			"Select a Postgres credential, or set 'Job Store' to Embedded. Nothing was sent.",
		);
	}
	const credential = await node.getCredentials<PostgresCredential>('postgres');
	if (credential.sshTunnel) {
		throw new LlmBatchInputError(
			"The job store cannot use a Postgres credential with 'SSH Tunnel'",
			'Select a credential that reaches the database directly. Nothing was sent.',
		);
	}
	const { host, port, database, user, password } = credential;
	// As n8n's own Postgres node reads these fields.
	const ssl = credential.allowUnauthorizedCerts
		? { rejectUnauthorized: false }
		: (credential.ssl ?? 'disable') !== 'disable';
	const config = { host, port, database, user, password, ssl };
	return shared(hash('sha256', JSON.stringify(config)), () => openPostgresStore(config));
}
