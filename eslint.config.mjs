import { createRequire } from "node:module";

// scripts/setup installs the packages under target/, so that the checkout has no node_modules.
const require = createRequire(new URL("target/test-deps/", import.meta.url));
const js = require("@eslint/js");
const globals = require("globals");

export default [
  { ignores: ["target/", "artifacts/", "cases/sites/", "cases/{conformance,faults,ledgerly,blind-*}/**", "cases/real/", "cases/released/sites/", "**/*.min.js"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
];
