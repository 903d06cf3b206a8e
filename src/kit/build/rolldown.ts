/** How a project is bundled. `rolldown.config.mts` calls this with the project's own options. */
import { existsSync, utimesSync, writeFileSync } from "node:fs"
import { isAbsolute, join, relative } from "node:path"
import type { InputOptions, OutputOptions, Plugin, RolldownOptions } from "rolldown"
import { redactedNamesIn } from "../guard/loading.ts"
import { REDACTED_SETTINGS } from "../internal/secrets.ts"
import { embedFiles } from "./embedFiles.ts"
import { leaveOutside, oneEffect, outsidePackages, readText, standalone } from "./packages.ts"
import { warmStart } from "./warmStart.ts"

/** Any of rolldown's options. The inputs are the `entries` of effect-mcp.json. */
export interface Options extends Omit<InputOptions, "input"> {
  readonly output?: OutputOptions
}

const ownBuilds: Readonly<Record<string, (own: Options, file: string) => Options>> = {
  // Features add the entries that they build in their own way here.
}

const serverPlugins: ReadonlyArray<() => Plugin> = [
  // Features add their plugins here.
]

const jsonText: Plugin = {
  name: "json-text",
  load: { filter: { id: /\.json$/ }, handler: readText }
}

/**
 * Tells the running server which settings your code reads with
 * `Config.Redacted("NAME")`, so that their values are masked in logs whatever their names are.
 */
export const listRedactedSettings: Plugin = {
  name: "list-redacted-settings",
  transform: {
    filter: {
      id: { include: /\.[cm]?[jt]sx?$/, exclude: /node_modules/ },
      code: "Config.Redacted("
    },
    handler(code) {
      const names = redactedNamesIn(code)
      if (names.length === 0) return null
      const list = `(globalThis[${JSON.stringify(REDACTED_SETTINGS)}] ??= [])`
      // Added at the end, so that no line moves.
      return { code: `${code}\n;${list}.push(...${JSON.stringify(names)})`, map: null }
    }
  }
}

/**
 * Lists the files of a bundle in `NAME.inputs.json` beside it, dated at the
 * start of the build. From that, `create-effect-mcp call` knows whether the bundle is current.
 */
const recordInputs = (name: string): Plugin => {
  let startedAt = new Date()
  return {
    name: "record-inputs",
    buildStart() {
      startedAt = new Date()
    },
    writeBundle({ dir = "dist" }) {
      const inputs = [...this.getModuleIds()]
        .flatMap((id) => this.getModuleInfo(id)?.meta["embedded"] ?? id.replace(/\?.*/, ""))
        .filter((file) => isAbsolute(file) && existsSync(file))
        .map((file) => relative(".", file))
      const record = join(dir, `${name}.inputs.json`)
      writeFileSync(record, JSON.stringify(inputs.sort()))
      utimesSync(record, startedAt, startedAt)
    }
  }
}

/** A build for a browser holds everything. Any other has a node_modules, or is bundled again. */
const forServer = (): Array<Plugin> => {
  const outside = outsidePackages(".")
  return [...serverPlugins.map((make) => make()), leaveOutside(outside), standalone(outside)]
}

const bundle = (name: string, file: string, own: Options): RolldownOptions => ({
  platform: "node",
  ...own,
  input: { [name]: file },
  // Reads only the modules of Effect that are used.
  experimental: { lazyBarrel: true, ...own.experimental },
  output: {
    dir: "dist",
    chunkFileNames: `chunks/${name}-[name].js`,
    comments: { annotation: false },
    // Functions keep their names for stack traces. V8 holds ASCII source in half the memory.
    minify: { mangle: { keepNames: true }, codegen: { asciiOnly: true } },
    // Stack traces name source files. The maps hold positions and no code.
    sourcemap: true,
    sourcemapExcludeSources: true,
    ...own.output
  },
  plugins: [
    own.plugins,
    embedFiles,
    jsonText,
    listRedactedSettings,
    oneEffect,
    ...(own.platform === "browser" ? [] : forServer()),
    warmStart(),
    recordInputs(name)
  ]
})

/**
 * One build for each entry, so that none loads code that only another needs. Your options win over
 * the kit's, and your plugins run first. Pass a function to give each entry its own options.
 *
 * @example
 * export default bundles({ output: { minify: false } })
 */
export const bundles = (
  own: Options | ((entry: string) => Options) = {}
): Array<RolldownOptions> => {
  const { entries } = JSON.parse(readText("effect-mcp.json"))
  return Object.entries<string>(entries).map(([name, file]) => {
    const options = typeof own === "function" ? own(name) : own
    return bundle(name, file, ownBuilds[name]?.(options, file) ?? options)
  })
}
