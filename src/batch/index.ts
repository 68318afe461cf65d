export * from './contract';
export { advance, type AdvanceOptions, type AdvanceResult } from './job/advance';
export { bestEffort, cleanUp } from './job/lifecycle/clean-up';
export { readSubmittedData, recordDelivery, type RowSelection } from './job/results/read-rows';
export {
	credentialKeyOf,
	type BatchContext,
	type ExecutionState,
	type JobOrigin,
} from './job/state/context';
export { estimateJob, type Estimate } from './job/plan/estimate-job';
export { isUnset, numberField, parseFields } from './util/parse-fields';
export { isJobId, LlmBatchJobNotFoundError, openJob } from './job/state/job';
export { listenOnce, type JobPauses, type Listener } from './job/listen-once';
export {
	cancelJob,
	checkJob,
	listJobs,
	readResults,
	setDetached,
	type ListOptions,
} from './job/manage';
export { noAnswer } from './job/state/outcome';
export { createJob } from './job/plan/create-job';
export { toResultRow, type ResultRow, type RowMetadata } from './job/results/result-row';
export { retryStoreFaults } from './util/retry-store-faults';
export { oversizedFile, type JobInput, type JobRow } from './job/plan/read-input';
export type { JobOptions } from './job/state/settings';
export type { JobSummary, TerminalReason } from './job/state/summarize';
export {
	hasEnded,
	isTransient,
	postpone,
	startWait,
	waitForJobs,
	type WaitOptions,
	type WaitState,
} from './job/wait-for-jobs';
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
