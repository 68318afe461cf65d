export {
	estimateAttachmentTokens,
	estimateInputTokens,
	estimateTextTokens,
} from './estimate-tokens';
export { loadPriceList, type PriceList, type PriceOverride } from './load-price-list';
