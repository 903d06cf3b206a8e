/**
 * A rolldown plugin that shortens every start after the first. It turns Effect's share of a bundle
 * into a script, which `requireCached` loads already compiled. Your own code stays ES modules.
 */
import { basename } from "node:path"
import {
  build,
  type CodeSplittingGroup,
  type OutputChunk,
  type OutputOptions,
  type Plugin
} from "rolldown"
import { requireCached } from "./requireCached.ts"

const CHUNK = "effect"

const effectChunk: CodeSplittingGroup = {
  debugName: CHUNK,
  test: /node_modules[\\/]effect[\\/]/,
  // What Effect itself loads on demand, such as the Swagger page, stays apart.
  name: (id, modules) => (modules.getModuleInfo(id)?.importers.length ? CHUNK : null)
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
