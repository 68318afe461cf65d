export { inspectPrompt, type PromptInspection } from './inspect-prompt';
export { rowParameter, type RowParameter } from './row-parameter';
export type { UnknownField } from './find-unknown-field';
