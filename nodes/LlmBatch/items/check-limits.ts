import type { IExecuteFunctions } from 'n8n-workflow';

import { jobOptions } from '../descriptions/job-options';
import { rootExecution } from '../runtime/executions';
import { excerpt, isBlankByChance, readRaw } from '../templates';
import { refuseOrWarn } from './refuse-or-warn';

/** The options that set no limit when they are blank. */
const LIMITS = ['maxCostUsd', 'deadlineMinutes', 'testRows'];

/** Refuses a limit that an empty cell would switch off. */
export async function checkLimits(node: IExecuteFunctions): Promise<void> {
	for (const { name, displayName } of jobOptions.filter(({ name }) => LIMITS.includes(name))) {
		const path = `options.${name}`;
		if (!isBlankByChance(node, path)) continue;
		if (name === 'testRows' && !(await rootExecution(node)).fromEditor) continue;
		const finding = {
			kind: 'slip' as const,
			message: `holds ${excerpt(String(readRaw(node, path)).slice(1))}, which is empty, so there would be no limit`,
			remedy:
				"Fill in the value, or end the expression with a fallback, as in || 10. To allow no limit, end it with || ''.",
		};
		refuseOrWarn(node, [{ label: `'${displayName}'`, finding, isDispensable: false }]);
	}
}
