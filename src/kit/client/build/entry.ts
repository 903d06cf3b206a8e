/**
 * Builds dist/client.js. No source file of the project goes into it: the tools are loaded in a
 * process of their own, and the client is written from their names and schemas.
 */
import { execFile } from "node:child_process"
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { isAbsolute, join, resolve } from "node:path"
import { promisify } from "node:util"
import { build, type Plugin } from "rolldown"
import { embedFiles } from "../../build/embedFiles.ts"
import { leaveOutside, outsidePackages, readText } from "../../build/packages.ts"
import type { Options } from "../../build/rolldown.ts"
import type { Contract } from "./contract.ts"

const quote = JSON.stringify
const inKit = (file: string): string => resolve("kit", file)

/** A module that is not on disk. Its imports are resolved from kit/. */
const virtual = (name: string, code: () => string): Plugin => {
  const filter = { id: new RegExp(`[\\\\/]${name}\\.ts$`) }
  return {
    name,
    resolveId: { filter, handler: () => inKit(`${name}.ts`) },
    load: { filter, handler: code }
  }
}

const EVENTS = "src/events/index.ts"

// It exits itself, since a tool's module may have left a timer or a connection open.
const describer = (file: string, output: string): string => `
import { writeFileSync } from "node:fs"
import { contractOf } from "./client/build/contract.ts"
import * as offered from ${quote(file)}
${existsSync(EVENTS) ? `import * as all from ${quote(resolve(EVENTS))}` : "const all = {}"}
const { tools, events = all } = { ...offered }
writeFileSync(${quote(output)}, JSON.stringify(contractOf(tools, events)))
process.exit(0)`

const readContract = async (file: string, own: Options, onRead: (file: string) => void) => {
  // Inside the project, from where Node finds its dependencies.
  mkdirSync("dist", { recursive: true })
  const dir = mkdtempSync(resolve("dist", ".client-"))
  const output = join(dir, "contract.json")
  const inputs: Plugin = {
    name: "inputs",
    buildEnd() {
      for (const id of this.getModuleIds()) if (isAbsolute(id)) onRead(id)
    }
  }
  try {
    await build({
      ...own,
      platform: "node",
      input: { describe: inKit("describe-tools.ts") },
      experimental: { lazyBarrel: true },
      plugins: [
        virtual("describe-tools", () => describer(file, output)),
        own.plugins,
        embedFiles,
        { name: "json-text", load: { filter: { id: /\.json$/ }, handler: readText } },
        leaveOutside(outsidePackages(".")),
        inputs
      ],
      output: {
        dir,
        entryFileNames: "[name].mjs",
        comments: false,
        codeSplitting: false,
        sourcemap: true,
        sourcemapExcludeSources: true
      }
    })
    await promisify(execFile)(
      process.execPath,
      ["--enable-source-maps", join(dir, "describe.mjs")],
      {
        timeout: 120_000
      }
    ).catch(({ stderr }) => {
      const why = String(stderr).trim().slice(-2000) || "They had not loaded after two minutes."
      throw new Error(
        `dist/client.js is written from the tools, and they could not be loaded. Move work that needs settings from the top of a module into a service.\n${why}`
      )
    })
    return JSON.parse(readText(output)) as Contract
  } finally {
    rmSync(dir, { recursive: true, force: true })
  }
}

const entry = ({ failures }: Contract): string => `
import { effects, promises } from ${quote(inKit("client/clients.ts"))}
import { tools, watch } from ${quote(inKit("client-contract.ts"))}
export { ${failures.join()} } from ${quote(inKit("client-contract.ts"))}
export { Forbidden, InternalError, InvalidArguments, Refused, ToolFailed, UnknownTool } from ${quote(inKit("client/clients.ts"))}
export const make = (options) => effects({ tools, watch }, options)
export const createClient = (options) => promises({ tools, watch }, options)`

export const client = (own: Options, source: string): Options => {
  const file = resolve(source)
  let contract: Contract
  const fromSchemas: Plugin = {
    name: "client",
    async load(id) {
      if (!this.getModuleInfo(id)?.isEntry && resolve(id) !== file) return null
      // The project's files are inputs all the same: a change to one makes the client stale.
      const embedded: Array<string> = []
      contract = await readContract(file, own, (input) => {
        embedded.push(input)
        this.addWatchFile(input)
      })
      return { code: entry(contract), meta: { embedded } }
    },
    generateBundle() {
      this.emitFile({ type: "asset", fileName: "client.d.ts", source: contract.types })
    }
  }
  return {
    ...own,
    platform: "browser",
    output: { sourcemap: false, ...own.output, codeSplitting: false },
    plugins: [fromSchemas, virtual("client-contract", () => contract.code), own.plugins]
  }
}
