/** Something wrong with a parameter. The message follows the parameter's label. */
export interface Finding {
	/**
	 * A `slip` is wrong whatever the rows hold. A `gap` may be a value that these rows happen to
	 * lack, so it is wrong only when they give nothing else. A `doubt` is worth a warning.
	 */
	kind: 'slip' | 'gap' | 'doubt';
	/** The gap is a placeholder, which its writer may have meant as text. */
	mayBeText?: boolean;
	message: string;
	remedy: string;
}

export interface Check {
	/** Something of the rows reaches their requests this way. */
	givesContent: boolean;
	findings: Finding[];
}
