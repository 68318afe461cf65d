const js = require('@eslint/js');
const n8n = require('eslint-plugin-n8n-nodes-base');
const { defineConfig } = require('eslint/config');
const globals = require('globals');
const typescript = require('typescript-eslint');

const n8nRules = (files, config, rules) => ({
	files,
	plugins: { 'n8n-nodes-base': n8n },
	rules: { ...n8n.configs[config].rules, ...rules },
});

module.exports = defineConfig(
	{ ignores: ['dist', '.cache', 'coverage'] },
	js.configs.recommended,
	{ files: ['**/*.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
	{ files: ['test/**/*.js'], languageOptions: { globals: globals.jest } },
	{
		files: ['**/*.ts'],
		extends: [typescript.configs.recommendedTypeChecked],
		languageOptions: { parserOptions: { projectService: true } },
	},
	{
		files: ['src/**/*.ts'],
		rules: { 'no-restricted-imports': ['error', { patterns: ['n8n-*', '**/nodes/**'] }] },
	},
	// Kysely's expression builder is made to be destructured.
	{ files: ['src/batch/store/*.ts'], rules: { '@typescript-eslint/unbound-method': 'off' } },
	n8nRules(['nodes/**/*.ts'], 'nodes'),
	n8nRules(['credentials/**/*.ts'], 'credentials', {
		// This rule is for credentials inside n8n's own repository, whose URL is a slug.
		'n8n-nodes-base/cred-class-field-documentation-url-miscased': 'off',
	}),
);
