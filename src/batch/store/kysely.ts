// The store takes Kysely from here alone, so that the build can put its 250 modules in one file.
export * from 'kysely';
