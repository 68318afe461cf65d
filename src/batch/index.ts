export * from './contract';
export { advance, type AdvanceOptions, type AdvanceResult } from './job/advance';
export { cleanUp } from './job/clean-up';
export { recordDelivery, type RowSelection } from './job/collect';
export type { BatchContext, ExecutionState, JobOrigin } from './job/context';
export { estimateJob, type Estimate } from './job/estimate';
export { LlmBatchJobNotFoundError } from './job/job';
export { listenOnce, type JobPauses, type Listener } from './job/listener';
export { cancelJob, checkJob, listJobs, readResults, type ListOptions } from './job/manage';
export { createJob } from './job/plan';
export type { ResultRow, RowMetadata } from './job/result-row';
export type { JobInput, JobRow } from './job/rows';
export type { JobOptions } from './job/settings';
export type { JobSummary, TerminalReason } from './job/summary';
export { hasEnded, waitForJobs, type WaitOptions, type WaitState } from './job/wait';
export {
	compileOutput,
	parseSchema,
	schemaFromExample,
	schemaFromFields,
	type FieldDefinition,
	type OutputFormat,
} from './output';
export { SpooledPayload } from './payload';
export { createAdapter, getAdapterRegistration, listAdapters, registerAdapter } from './registry';
export { connect, runBatch, type ConnectOptions, type RunOptions } from './run';
export { openPostgresStore } from './store/postgres';
export { openEmbeddedStore } from './store/sqlite';
export type { Store } from './store/store';
export { ROW_STATUSES, type RowStatus } from './store/tables';
