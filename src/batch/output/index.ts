export { checkUnknownOutput } from './check-json';
export type { CheckedOutput, CompiledOutput } from './check-output';
export { compileOutput, type OutputFormat } from './compile-output';
export { parseLenientJson } from './parse-lenient-json';
export { parseSchema } from './parse-schema';
export { schemaFromExample } from './schema-from-example';
export { schemaFromFields, type FieldDefinition } from './schema-from-fields';
export { storableText } from './storable-text';
