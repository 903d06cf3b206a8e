import { unscoped } from "../project/packageName.ts"
import { DEV_DEPENDENCIES, INSPECTOR } from "./versions.ts"

export const SCRIPTS: Readonly<Record<string, string>> = {
  build: "rolldown -c",
  dev: "rolldown -c --watch",
  test: "rolldown -c && vitest run",
  check: "tsc && oxlint --deny-warnings && oxfmt --check",
  format: "oxfmt",
  inspect: `rolldown -c && npx --yes ${INSPECTOR} node dist/main.js`
}

export const IMPORTS: Readonly<Record<string, string>> = {
  "#kit": "./kit/index.ts",
  "#kit/*": "./kit/*/index.ts"
}

/** The bundle holds every library, so the package has no dependencies of its own. */
export const packageJson = (
  name: string,
  description: string
): Readonly<Record<string, unknown>> => ({
  name,
  version: "0.1.0",
  description,
  type: "module",
  bin: { [unscoped(name)]: "dist/main.js" },
  files: ["dist"],
  imports: IMPORTS,
  scripts: SCRIPTS,
  engines: { node: ">=20.19" },
  devDependencies: DEV_DEPENDENCIES
})
