import { devDependencies as ours, version } from "#package.json" with { type: "json" }

export const GENERATOR_VERSION: string = version

/** What a project installs: the very versions that the kit is tested with here. */
export const DEV_DEPENDENCIES: Readonly<Record<string, string>> = {
  "@effect/platform-node-shared": ours["@effect/platform-node-shared"],
  "@effect/vitest": ours["@effect/vitest"],
  "@types/node": ours["@types/node"],
  effect: ours.effect,
  oxfmt: ours.oxfmt,
  oxlint: ours.oxlint,
  rolldown: ours.rolldown,
  typescript: ours.typescript,
  // A peer of vitest, which Yarn 1 does not install by itself.
  vite: ours.vite,
  vitest: ours.vitest
}

/** Only for the features that need it, since npm installs a Redis client as its peer. */
export const NODE_PLATFORM: Readonly<Record<string, string>> = {
  "@effect/platform-node": ours["@effect/platform-node"]
}

/** What the database feature adds. */
export const SQL_DRIVERS: Readonly<Record<string, string>> = {
  "@effect/sql-pg": ours["@effect/sql-pg"],
  "@effect/sql-sqlite-node": ours["@effect/sql-sqlite-node"]
}

/** What the apps feature adds. The client has the types of ext-apps, and happy-dom runs a view's test. */
export const APP_PACKAGES: Readonly<Record<string, string>> = {
  "@modelcontextprotocol/client": ours["@modelcontextprotocol/client"],
  "@modelcontextprotocol/ext-apps": ours["@modelcontextprotocol/ext-apps"],
  "happy-dom": ours["happy-dom"]
}

/** What `add-app --react` adds. */
export const REACT_PACKAGES: Readonly<Record<string, string>> = {
  "@types/react": ours["@types/react"],
  "@types/react-dom": ours["@types/react-dom"],
  react: ours.react,
  "react-dom": ours["react-dom"]
}

/** What the search feature adds. */
export const SEARCH_LIBRARIES: Readonly<Record<string, string>> = {
  minisearch: ours.minisearch,
  stemmer: ours.stemmer
}

/** Fetched by the `inspect` script when it is used, as it is larger than all the rest. */
export const INSPECTOR = "@modelcontextprotocol/inspector@2.19.0"
