import { LlmBatchInputError } from '../../../src/batch';

/** Something in one row keeps it from being sent. Only that row fails. */
export class RowError extends LlmBatchInputError {}
