/**
 * A rolldown plugin that shortens every start after the first. It turns Effect and the kit's core
 * into a script, which `requireCached` loads already compiled. Your own code stays ES modules.
 */
import { basename, dirname, resolve } from "node:path"
import {
  build,
  type CodeSplittingGroup,
  type OutputChunk,
  type OutputOptions,
  type Plugin
} from "rolldown"

/**
 * Loads a CommonJS file from the code that V8 compiled for it in an earlier run.
 *
 * Node's compile cache is written before a module runs, so it lacks nearly every function: V8
 * compiles those when they are first called. This one is written once the program has started.
 * It lives in the private folder that the guard gave to Node's cache, and is off when that is.
 *
 * `warmStart` copies this function's text into the bundle, so it may use nothing around it.
 */
const requireCached = (url: URL, imports: Readonly<Record<string, unknown>>): unknown => {
  const fs = process.getBuiltinModule("node:fs")
  const { Script } = process.getBuiltinModule("node:vm")
  const folder = process.getBuiltinModule("node:module").getCompileCacheDir?.()
  const cacheFile = `${folder}/${url.pathname.replace(/\W/g, "_").slice(-150)}`
  const source = fs.readFileSync(url)

  // V8 would run damaged code, and the code of any other source of the same length. Comparing copies
  // takes a tenth of the time that Node needs to load a module with a checksum.
  const read = (): Buffer | undefined => {
    try {
      const stored = fs.readFileSync(cacheFile)
      const middle = (stored.length + source.length) >> 1
      const code = stored.subarray(source.length, middle)
      const isSound = source.equals(stored.subarray(0, source.length))
      return isSound && code.equals(stored.subarray(middle)) ? code : undefined
    } catch {
      return undefined
    }
  }
  const script = new Script(`(function(exports,require){${source}\n})`, {
    filename: url.href,
    cachedData: folder === undefined ? undefined : read()
  })

  let isSaved = folder === undefined || script.cachedDataRejected === false
  const save = (): void => {
    if (isSaved) return
    isSaved = true
    const code = script.createCachedData()
    try {
      fs.writeFileSync(cacheFile, Buffer.concat([source, code, code]))
    } catch {
      // A full or read-only disk costs the next start some time, and nothing else.
    }
  }
  // Soon, since a client may kill its server, and V8 forgets functions that lie unused.
  setTimeout(save, 2000).unref()
  process.once("exit", (code) => code === 0 && save())

  // Effect would take a trial stack trace as it loads, for which V8 indexes every line of the script.
  const { stackTraceLimit } = Error
  const exports = {}
  try {
    Reflect.set(Error, "stackTraceLimit", 0)
    script.runInThisContext()(exports, (id: string) => imports[id])
  } finally {
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit)
  }
  return exports
}

const CHUNK = "effect"

const EFFECT = /node_modules[\\/]effect[\\/]/

const effectChunk: CodeSplittingGroup = {
  debugName: CHUNK,
  test: /node_modules[\\/]effect[\\/]|[\\/]kit[\\/]/,
  name(id, modules) {
    const { importedIds = [], importers = [] } = modules.getModuleInfo(id) ?? {}
    // What Effect itself loads on demand, such as the Swagger page, stays apart.
    if (EFFECT.test(id)) return importers.length > 0 ? CHUNK : null
    // So does what the guard runs before Effect.
    const isCore = [resolve("kit"), resolve("kit/internal")].includes(dirname(id))
    return isCore && importedIds.some((imported) => EFFECT.test(imported)) ? CHUNK : null
  }
}

const toCommonJs = async (
  code: string,
  minify: OutputOptions["minify"] = false
): Promise<OutputChunk> => {
  const input = "\0chunk"
  const { output } = await build({
    input,
    external: (id) => id !== input,
    makeAbsoluteExternalsRelative: false,
    // Effect reads `import.meta.env`, which Node lacks.
    transform: { define: { "import.meta": "{}" } },
    plugins: [{ name: "chunk", resolveId: () => input, load: () => code }],
    // Both are done already.
    treeshake: false,
    optimization: { inlineConst: false },
    output: { format: "cjs", exports: "named", strict: true, comments: false, minify },
    write: false
  })
  return output[0]
}

/** An ES module with the script's imports and exports, to stand where the chunk stood. */
const facade = ({ exports, imports }: OutputChunk, file: string): string => {
  const quote = JSON.stringify
  return [
    ...imports.map((id, n) => `import * as in${n} from ${quote(id)}`),
    `const imports = { ${imports.map((id, n) => `${quote(id)}: in${n}`).join()} }`,
    `const script = (${requireCached})(new URL(${quote(`./${file}`)}, import.meta.url), imports)`,
    ...exports.map((name, n) => `const out${n} = script.${name}; export { out${n} as ${name} }`)
  ].join("\n")
}

/** Effect's MCP schemas ask hundreds of times for the optional form of the same few schemas. */
const OPTIONAL = /^export const optional = (?=schema => Schema\.optionalKey)/m
const OPTIONAL_ONCE =
  "const made = new WeakMap(); export const optional = (it) => made.get(it) ?? made.set(it, newOptional(it)).get(it); const newOptional = "

export const warmStart = (): Plugin => {
  let minify: OutputOptions["minify"]
  return {
    name: "warm-start",
    outputOptions(options) {
      minify = options.minify
      if (options.codeSplitting === false) return null
      const own = options.codeSplitting === true ? undefined : options.codeSplitting
      return {
        ...options,
        codeSplitting: { ...own, groups: [effectChunk, ...(own?.groups ?? [])] }
      }
    },
    transform: {
      filter: { id: /[\\/]effect[\\/]dist[\\/]ai[\\/].*[Mm]cpSchema/, code: OPTIONAL },
      handler: (code) => ({ code: code.replace(OPTIONAL, OPTIONAL_ONCE), map: null })
    },
    async renderChunk(code, { fileName, name }) {
      // With `[hash]` in chunkFileNames, no name is known yet.
      if (name !== CHUNK || fileName.includes("!~{")) return null
      const script = await toCommonJs(code, minify)
      // A cached script cannot load modules.
      if (/\bimport\(/.test(script.code)) return null
      const file = fileName.replace(/js$/, "cjs")
      this.emitFile({ type: "asset", fileName: file, source: script.code })
      return { code: facade(script, basename(file)), map: { mappings: "" } }
    }
  }
}
