import { defineAdapter } from '../../base/define-adapter';
import { compatibleApi } from './compatible-api';
import { schemaAdapterFor } from './is-azure';
import { responsesCodec } from './responses';

/** From GPT-5.6 on a cache write costs extra, and by default each row's own prompt is written. */
function chargesForCacheWrites(model: string): boolean {
	const [, major = 0, minor = 0] = /^(?:ft:)?gpt-(\d\d?)(?:\.(\d+))?/.exec(model) ?? [];
	return +major > 5 || (+major === 5 && +minor >= 6);
}

export const create = defineAdapter((transport) => {
	const codec = responsesCodec(schemaAdapterFor(transport), chargesForCacheWrites);
	return compatibleApi(transport, codec, { listsNewestFirst: true });
});
