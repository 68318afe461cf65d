export * from './contract';
export { advance, type AdvanceOptions, type AdvanceResult } from './job/advance';
export { bestEffort, cleanUp } from './job/clean-up';
export { recordDelivery, type RowSelection } from './job/collect';
export {
	credentialKeyOf,
	type BatchContext,
	type ExecutionState,
	type JobOrigin,
} from './job/context';
export { estimateJob, type Estimate } from './job/estimate';
export { isUnset, numberField, parseFields } from './job/fields';
export { isJobId, LlmBatchJobNotFoundError, openJob } from './job/job';
export { listenOnce, type JobPauses, type Listener } from './job/listener';
export {
	cancelJob,
	checkJob,
	listJobs,
	readResults,
	setDetached,
	type ListOptions,
} from './job/manage';
export { noAnswer } from './job/outcome';
export { createJob } from './job/plan';
export { toResultRow, type ResultRow, type RowMetadata } from './job/result-row';
export { retryStoreFaults } from './job/retry-store-faults';
export { oversizedFile, type JobInput, type JobRow } from './job/rows';
export type { JobOptions } from './job/settings';
export type { JobSummary, TerminalReason } from './job/summary';
export {
	hasEnded,
	isTransient,
	postpone,
	startWait,
	waitForJobs,
	type WaitOptions,
	type WaitState,
} from './job/wait';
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
export { EMBEDDED_STORE_FILE, openEmbeddedStore } from './store/sqlite';
export type { Store } from './store/store';
export { ROW_STATUSES, type RowStatus } from './store/tables';
