// Run from the top of the tree.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["api/dashboard/**"], languageOptions: { globals: { ...globals.browser, Chart: "readonly" } } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
