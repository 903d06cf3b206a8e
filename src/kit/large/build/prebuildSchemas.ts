/** Works out a tool's JSON Schemas during the build, without running any other code of the project. */
import { resolve } from "node:path"
import { build } from "rolldown"
import { type ESTree, parseSync, transformSync } from "rolldown/utils"
import { readText } from "../../build/packages.ts"
import { importsOf, type PlainTool, schemasOf } from "./plainModules.ts"

/** Above this, holding the text in the bundle costs more than it saves. */
const MAX_LENGTH = 8000

const ENTRY = `
import { Effect, Schema } from "effect"
import { McpSchema, Tool } from "effect/ai"
import * as Format from ${JSON.stringify(resolve("kit/Format.ts"))}
import { fromSchema, output } from ${JSON.stringify(resolve("kit/ToolJsonSchema.ts"))}
export const modules = {
  effect: { Schema, Effect: { succeed: Effect.succeed } },
  "effect/ai": { McpSchema },
  "#kit": { Format }
}
const input = (parameters = Tool.EmptyParams) => fromSchema(parameters, { strict: true })
`

const FOR_LIST = `
export const describe = (parameters, success = Schema.Void) => {
  const returnsContent = success === McpSchema.CallToolResult
  const json = JSON.stringify({
    input: input(parameters),
    output: returnsContent ? undefined : output(success),
    returnsContent
  })
  return json.length <= ${MAX_LENGTH} ? { json } : {}
}`

/** With search, the list needs no tool's JSON Schema, and the index needs only its words. */
const FOR_SEARCH = `
import { InputWords, inputWordsOf } from ${JSON.stringify(resolve("kit/search/inputs.ts"))}
export const describe = (parameters) => ({
  annotation: [InputWords.key, inputWordsOf(input(parameters))]
})`

/** What the server gets in place of a tool's Effect schemas. */
interface Described {
  readonly json?: string
  readonly annotation?: readonly [key: string, value: string]
}

interface Library {
  readonly modules: Readonly<Record<string, Readonly<Record<string, unknown>>>>
  readonly describe: (parameters: unknown, success: unknown) => Described
}

/** Bundled first, because that is quicker than loading Effect's modules one by one. */
const loadLibrary = async (source: string): Promise<Library> => {
  const input = resolve("kit/prebuild.js")
  const entry = { filter: { id: /[\\/]prebuild\.js$/ } }
  const { output } = await build({
    input,
    platform: "node",
    experimental: { lazyBarrel: true },
    plugins: [
      {
        name: "entry",
        resolveId: { ...entry, handler: () => input },
        load: { ...entry, handler: () => source }
      }
    ],
    output: { comments: false, codeSplitting: false },
    write: false
  })
  return import(`data:text/javascript;base64,${Buffer.from(output[0].code).toString("base64")}`)
}

/** The entries of a project share it. It is kept by its source. */
const libraries = new Map<string, Promise<Library>>()

/** A file's constants, each evaluated when it is first asked for. */
type Scope = Readonly<Record<string, unknown>>

const evaluate = (code: string, { end, start }: ESTree.Span, scope: Scope): unknown => {
  const script = transformSync("value.ts", `value = ${code.slice(start, end)}`).code
  return new Function("scope", `with (scope) return ${script.slice("value = ".length)}`)(scope)
}

export type Prebuild = (
  file: string,
  code: string,
  program: ESTree.Program,
  tool: PlainTool
) => Described

/**
 * The schemas may use only `Schema`, `Effect.succeed`, `Format` and files of plain schemas. Any other name, such as
 * `process` or a helper of yours, could give another value at run time, so it ends the attempt.
 */
export const makePrebuild = async (hasSearch: boolean): Promise<Prebuild> => {
  const source = ENTRY + (hasSearch ? FOR_SEARCH : FOR_LIST)
  const library = libraries.get(source) ?? loadLibrary(source)
  libraries.set(source, library)
  const { describe, modules } = await library
  const files = new Map<string, Scope>()

  const scopeOf = (file: string, code: string, program: ESTree.Program): Scope => {
    const imports = importsOf(program)
    const schemas = schemasOf(program) ?? []
    const values = new Map<string, unknown>()
    const lookUp = (name: string): unknown => {
      const own = schemas.find((schema) => schema.name === name)
      if (own) return evaluate(code, own.value, scope)
      const { imported = "", source = "" } = imports.find(({ local }) => local === name) ?? {}
      const value = (
        source.startsWith(".") ? exportsOf(resolve(file, "..", source)) : modules[source]
      )?.[imported]
      if (value === undefined) throw new Error(`${name} is known only at run time`)
      return value
    }
    const get = (_: Scope, name: string | symbol): unknown => {
      if (typeof name === "symbol") return undefined
      if (!values.has(name)) values.set(name, lookUp(name))
      return values.get(name)
    }
    const scope = new Proxy<Scope>({}, { has: () => true, get })
    return scope
  }
  const exportsOf = (file: string): Scope | undefined => {
    if (!files.has(file)) {
      const code = readText(file)
      const { program } = parseSync(file, code)
      if (schemasOf(program)) files.set(file, scopeOf(file, code, program))
    }
    return files.get(file)
  }

  return (file, code, program, { parameters, success }) => {
    try {
      const scope = scopeOf(file, code, program)
      const [input, output] = [parameters, success].map((it) => it && evaluate(code, it, scope))
      return describe(input, output)
    } catch {
      // The server works them out when it starts, and reports a real fault then.
      return {}
    }
  }
}
