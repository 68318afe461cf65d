import type { ICredentialsDecrypted, ICredentialTestFunctions, INodeType } from 'n8n-workflow';

/** Each node that declares the custom credential must offer its test: n8n asks any one of them. */
export const credentialTest: NonNullable<INodeType['methods']>['credentialTest'] = {
	async testCustomApi(this: ICredentialTestFunctions, credential: ICredentialsDecrypted) {
		return (await import('./test-custom-api.js')).testCustomApi(this, credential);
	},
};
