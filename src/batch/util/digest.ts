import { hash } from 'node:crypto';

/** 132 bits of SHA-256. Stored keys are made of these, so the recipe must not change. */
export const digestOf = (text: string) => hash('sha256', text, 'base64url').slice(0, 22);
