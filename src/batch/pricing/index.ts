export * from './estimate-tokens';
export { loadPriceList, type PriceList, type PriceOverride } from './load-price-list';
