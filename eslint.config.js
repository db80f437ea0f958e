import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    languageOptions: {globals: globals.browser},
    plugins: {'@stylistic': stylistic},
    rules: {
      'eqeqeq': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      '@stylistic/indent': ['error', 2],
      '@stylistic/max-len': ['error', 120],
      '@stylistic/quotes': ['error', 'single'],
      '@stylistic/semi': 'error',
    },
  },
];
