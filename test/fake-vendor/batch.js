const HOUR = 3_600_000;
const RUNNING = new Set(['validating', 'in_progress', 'cancelling']);

/** A batch's life, the same for every vendor. Time passes only in `advance`. */
class Batch {
	status = 'validating';
	/** When each status was reached. */
	reachedAt = {};
	doneCount = 0;
	succeededCount = 0;
	metadata = null;
	/** The `ApiError` that fails the whole batch. */
	failure = undefined;
	foreign = false;
	deleted = false;
	resultsDropped = false;
	#account;
	#cancel;

	constructor(account, api, fields) {
		this.#account = account;
		this.id = api.batchId(account.random);
		this.vendor = api.name;
		this.createdAt = account.time();
		this.windowMs = api.windowMs ?? 24 * HOUR;
		this.held = account.hold;
		this.validateMs = account.validateMs;
		this.durationMs = account.durationMs;
		Object.assign(this, fields);
		Object.defineProperty(this, 'api', { value: api });
		this.requestCount = this.requests.length;
		this.inputTokens = this.requests.reduce((sum, request) => sum + request.inputTokens, 0);
	}

	get running() {
		return RUNNING.has(this.status);
	}

	/** Validation passed, so the vendor has counted the requests. */
	get started() {
		return this.reachedAt.in_progress !== undefined;
	}

	get endedAt() {
		return this.running ? undefined : this.reachedAt[this.status];
	}

	get expiresAt() {
		return this.createdAt + this.windowMs;
	}

	advance(now) {
		const startAt = this.createdAt + this.validateMs;
		if (this.status === 'validating' && now >= startAt) this.start(startAt);
		if (this.status === 'cancelling') {
			if (now >= this.#cancel.at) this.finish({}, this.#cancel.at);
		} else if (this.status === 'in_progress' && !this.held) {
			const doneAt = startAt + this.durationMs;
			const stopAt = this.api.neverExpires ? doneAt : Math.min(doneAt, this.expiresAt);
			const elapsed = Math.min(now, stopAt) - startAt;
			const share = this.durationMs === 0 ? 1 : elapsed / this.durationMs;
			this.runUntil(Math.floor(this.requestCount * share));
			if (now >= stopAt) this.#end(stopAt < doneAt ? 'expired' : 'completed', stopAt);
		}
	}

	start(at) {
		if (this.status !== 'validating') return;
		if (this.failure) this.#end('failed', at);
		else this.#reach('in_progress', at);
	}

	runUntil(count) {
		if (!this.running || !this.started) return;
		while (this.doneCount < Math.min(count, this.requestCount)) {
			const request = this.requests[this.doneCount++];
			this.#account.run(request, this.foreign);
			if (request.outcome.billed) this.succeededCount++;
		}
	}

	cancel() {
		if (!this.running || this.status === 'cancelling') return;
		const { cancelMs, cancelRows } = this.#account;
		const now = this.#account.time();
		this.#cancel = { at: now + cancelMs, done: this.doneCount + cancelRows };
		this.#reach('cancelling', now);
	}

	finish({ status = 'completed', done, failure }, at) {
		this.start(at);
		if (!this.running) return;
		if (this.status === 'cancelling') {
			this.runUntil(done ?? this.#cancel.done);
			return this.#end('cancelled', at);
		}
		this.runUntil(done ?? (status === 'completed' ? this.requestCount : 0));
		if (status === 'failed') this.failure = failure;
		this.#end(status, at);
	}

	#reach(status, at) {
		this.status = status;
		this.reachedAt[status] = at;
	}

	#end(status, at) {
		this.#reach(status, at);
		const reported = this.started
			? this.requests.filter((row) => row.outcome?.hasLine ?? true)
			: [];
		this.api.publish(this, this.#account.random.shuffled(reported), this.#account);
	}
}

module.exports = { Batch, HOUR };
