import type { Transport } from '../../http/transport';
import { toAzureSchema, toOpenAiSchema } from './to-openai-schema';

const AZURE_HOST = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;

/** OpenAI's credential and the custom one can point at Azure too. */
export const isAzure = ({ baseUrl }: Transport) => AZURE_HOST.test(new URL(baseUrl).hostname);

export const schemaAdapterFor = (transport: Transport) =>
	isAzure(transport) ? toAzureSchema : toOpenAiSchema;
