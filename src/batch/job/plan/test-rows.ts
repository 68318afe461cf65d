import { readRounds } from '../../store';
import { digestOf } from '../../util';
import { parseJob, rootOf, type BatchContext, type JobOrigin, type JobTest } from '../state';

/** A test's rows are counted over all rounds of its execution. Gives how many this run may answer. */
export async function openTest(context: BatchContext, scope: string, origin: JobOrigin) {
	if (!origin.testRows) return undefined;
	const test: JobTest = { run: digestOf(origin.runKey ?? ''), rowCount: 0 };
	let rowsLeft = origin.testRows;
	for (const job of (await readRounds(context.store, scope, rootOf(origin))).map(parseJob)) {
		const earlier = job.settings.test;
		// A run that is tried again, or whose sub-execution failed, gets its rows back.
		if (!earlier?.rowCount || earlier.run === test.run) continue;
		if ((await context.executionState?.(job.execution_id!)) !== 'failed')
			rowsLeft -= earlier.rowCount;
	}
	return { test, rowsLeft };
}
