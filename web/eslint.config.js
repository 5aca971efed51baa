import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/page/vendor.js"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A writer's text must stay text.",
        })),
      ],
    },
  },
  { files: ["**/service-worker.js"], languageOptions: { globals: globals.serviceworker } },
];
