import type { BatchContext } from '../state/context';
import { isJobId } from '../state/job';
import { readForeignBatch } from './foreign-batch';
import { readRows, type RowSelection } from './read-rows';

/** The rows of a job, or of a batch that is known only by the vendor's id. */
export function readResults(context: BatchContext, id: string, selection?: RowSelection) {
	return (isJobId(id) ? readRows : readForeignBatch)(context, id, selection);
}
