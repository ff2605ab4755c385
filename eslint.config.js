import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const CONSOLE_DIRECTORY = "server/surefix/console";
// These files predate ESLint. Every other file is linted; do not add to this list.
const UNLINTED_FILES = [
  "main.js",
  "lib/{api,dom,format,leaflet,map,shapes,ui}.js",
  "pages/{accuracy,aps,earth-pins,floors,keys,live,model-comparison,models}.js",
  "pages/{plan-editor,settings,sign-in,sites,surveys,zones}.js",
];

export default defineConfig(
  globalIgnores([
    "**/{.venv,build,dist}/",
    `${CONSOLE_DIRECTORY}/vendor/`,
    ...UNLINTED_FILES.map((pattern) => `${CONSOLE_DIRECTORY}/${pattern}`),
  ]),
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-lines": ["error", 300],
      "no-shadow": "error",
      "no-var": "error",
      "object-shorthand": "error",
      "prefer-const": "error",
    },
  },
  {
    files: [`${CONSOLE_DIRECTORY}/**/*.js`],
    languageOptions: { globals: { ...globals.browser, L: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Build elements with h() from lib/dom.js, so that user text is never parsed as HTML.",
        })),
      ],
    },
  },
);
