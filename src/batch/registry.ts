import { vendors } from './adapters/vendors';
import {
	LlmBatchInputError,
	type AdapterOptions,
	type AdapterRegistration,
	type BatchAdapter,
} from './contract';

export { reasoningEfforts } from './adapters/config/model-facts';
export { customProtocols } from './adapters/vendors/custom/protocols';

const registrations = new Map<string, AdapterRegistration>();
const isProvider = (name: string) => registrations.has(name);

for (const listed of vendors) {
	registerAdapter({
		...listed,
		readCredential: (fields) => listed.readCredential(fields, listed),
		async create(options) {
			const vendor = listed.forProtocol?.(options.protocol) ?? listed;
			const { create } = await vendor.load();
			return create({ ...options, vendor, isProvider });
		},
	});
}

export function registerAdapter(registration: AdapterRegistration): void {
	if (registrations.has(registration.name)) {
		throw new LlmBatchInputError(
			`A provider named '${registration.name}' is already registered`,
			'Register the adapter under another name.',
		);
	}
	registrations.set(registration.name, registration);
}

export function listAdapters(): AdapterRegistration[] {
	return [...registrations.values()];
}

export function getAdapterRegistration(name: string): AdapterRegistration {
	const registration = registrations.get(name);
	if (!registration) {
		throw new LlmBatchInputError(
			`There is no provider named '${name}'`,
			`Use one of: ${[...registrations.keys()].join(', ')}.`,
		);
	}
	return registration;
}

/** Loads the adapter's code and SDK on first use. */
export async function createAdapter(
	name: string,
	options: AdapterOptions,
	credentialType?: string,
): Promise<BatchAdapter> {
	const adapter = await getAdapterRegistration(name).create(options);
	if (credentialType === undefined || adapter.connTypes.includes(credentialType)) return adapter;
	await adapter.close();
	throw new LlmBatchInputError(
		`The provider '${name}' cannot use a credential of type '${credentialType}'`,
		`Use a credential of type ${adapter.connTypes.join(' or ')}, or change the provider.`,
	);
}
