import { builtInAdapters } from './adapters/registrations';
import {
	LlmBatchInputError,
	type AdapterOptions,
	type AdapterRegistration,
	type BatchAdapter,
} from './contract';

export { customProtocols, reasoningEfforts } from './adapters/vendors';

const registrations = new Map(builtInAdapters.map((adapter) => [adapter.name, adapter]));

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
	const registration = getAdapterRegistration(name);
	if (credentialType !== undefined && !registration.connTypes.includes(credentialType)) {
		throw new LlmBatchInputError(
			`The provider '${name}' cannot use a credential of type '${credentialType}'`,
			`Use a credential of type ${registration.connTypes.join(' or ')}, or change the provider.`,
		);
	}
	const setup = { ...options, isProvider: (prefix: string) => registrations.has(prefix) };
	return await registration.create(setup);
}
