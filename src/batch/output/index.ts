export { compileOutput } from './compile-output';
export type { CheckedOutput, CompiledOutput, OutputFormat } from './compile-output';
export { parseSchema } from './parse-schema';
export { schemaFromExample } from './schema-from-example';
export { schemaFromFields, type FieldDefinition } from './schema-from-fields';
