import { z } from 'zod/v4';

import { SECOND } from '../../contract';
import { countOf } from '../http/read-value';

export const optionalText = z.string().nullish();
export const count = z.unknown().transform(countOf);

/** Unix seconds or RFC 3339, as milliseconds. */
export const timestamp = z
	.union([z.number().transform((seconds) => seconds * SECOND), z.string().transform(Date.parse)])
	.pipe(z.number())
	.nullish()
	.catch(null);
