/** Keeps one write under way while the caller prepares the next. */
export class WriteBehind {
	isBusy = false;
	private last: Promise<unknown> = Promise.resolve();

	/** Waits for the write before this one, and throws if that failed. */
	async start(write: () => Promise<unknown>): Promise<void> {
		await this.last;
		this.isBusy = true;
		this.last = write().finally(() => (this.isBusy = false));
		// The next `start` or `finish` reports a failure.
		this.last.catch(() => {});
	}

	async finish(): Promise<void> {
		await this.last;
	}
}
