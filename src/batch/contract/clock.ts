import { setTimeout as sleep } from 'node:timers/promises';

/** Time is injected so that faults can be tested without sleeping. */
export interface Clock {
	/** Milliseconds since the epoch. */
	now(): number;
	/** Rejects when the signal aborts. */
	sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
	now: () => Date.now(),
	sleep: (ms, signal) => sleep(ms, undefined, { signal }),
};

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
