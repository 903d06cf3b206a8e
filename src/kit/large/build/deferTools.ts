/**
 * A rolldown plugin that shortens the start of a server with many tools. A tool's Effect schemas and
 * its handler are made when they are first used, and the JSON Schemas for the list are made here.
 *
 * It changes only files in the form that `add-openapi` and `add-tool` write. Others run as they are.
 */
import { resolve } from "node:path"
import type { Plugin } from "rolldown"
import { type ESTree, parseSync } from "rolldown/utils"
import { readText } from "../../build/packages.ts"
import { hasOuterAwait, schemasOf, toolOf } from "./plainModules.ts"
import { makePrebuild, type Prebuild } from "./prebuildSchemas.ts"

const TOOL_FILE = /[\\/]src[\\/]tools[\\/][^\\/]+\.ts$/
const SCHEMA_FILE = /[\\/]src[\\/]schemas[\\/].+\.ts$/
const SERVER_FILE = /[\\/]src[\\/]server\.ts$/
/** Names the form of a schema file whose exports are unset until its `build$` is called. */
const LATER = "?later.ts"

const quote = JSON.stringify

type Edit = readonly [start: number, end: number, text: string]

/** Every line keeps its number, for stack traces. */
const edited = (code: string, edits: ReadonlyArray<Edit>, lastLine: string) => {
  const apply = (text: string, [from, to, put]: Edit) =>
    text.slice(0, from) + put + text.slice(from, to).replace(/[^\n]/g, "") + text.slice(to)
  const body = edits.toSorted((a, b) => b[0] - a[0]).reduce(apply, code)
  return { code: `${body}\n${lastLine}`, map: null }
}

/** A syntax error is for the bundler to report, and an `await` cannot move into a function. */
const parse = (file: string, code: string): ESTree.Program | undefined => {
  const { errors, program } = parseSync(file, code, { sourceType: "module" })
  const awaits = code.includes("await") && hasOuterAwait(program)
  return errors.length > 0 || awaits ? undefined : program
}

/** Turns the imports of schema files to their later forms. `calls` builds what they export. */
const laterImports = (program: ESTree.Program, file: string) => {
  const sources = program.body
    .flatMap((node) =>
      node.type === "ImportDeclaration" && node.importKind !== "type" ? node.source : []
    )
    .filter(({ value }) => value.startsWith(".") && SCHEMA_FILE.test(resolve(file, "..", value)))
  const later = sources.map(({ value }) => quote(value + LATER))
  return {
    edits: sources.map(({ end, start }, n): Edit => [start, end, later[n] ?? ""]),
    imports: later.map((id, n) => `import { build$ as build$${n} } from ${id};`).join(""),
    calls: later.map((_, n) => `build$${n}();`).join("")
  }
}

const deferTool = (file: string, code: string, prebuild: Prebuild) => {
  const program = parse(file, code)
  const tool = program && toolOf(program)
  if (!tool) return null
  const { annotations, definition, description, exported, made, name } = tool
  const { calls, edits, imports } = laterImports(program, file)
  const { annotation, json } = prebuild(file, code, program, tool)
  const pairs = [...annotations, ...(annotation ?? []).map((text) => quote(text))]
  const outline = [quote(name), quote(description?.text), quote(json)]
  const head = `export const ${exported.name} = deferredTool$(${outline.map(String).join()}, (description$, annotations$) => {`
  const helper = quote(resolve("kit/large/deferredTool.ts"))
  return edited(
    code,
    [
      ...edits,
      // So that the bundle holds the text and the annotations once.
      [made.end, definition.value.end, ".annotateMerge(annotations$)"],
      ...(description ? [[description.start, description.end, "description$"] as const] : []),
      [definition.from, definition.from, head + calls],
      [exported.from, exported.to, ";return ("],
      [exported.value.end, exported.value.end, `)}, ${pairs.join()})`]
    ],
    `${imports}import { deferredTool as deferredTool$ } from ${helper}`
  )
}

const laterSchemas = (file: string, code: string) => {
  const program = parse(file, code)
  const schemas = program && schemasOf(program)
  if (!schemas) return undefined
  const { calls, edits, imports } = laterImports(program, file)
  const wrapped = schemas.flatMap(({ from, name, to, value }): Array<Edit> => [
    [from, to, `export var ${name}; function set$${name}() { ${name} = `],
    [value.end, value.end, "}"]
  ])
  const sets = schemas.map(({ name }) => `set$${name}();`).join("")
  // As between modules, a cycle ends at the file that is already being built.
  const build = `var isBuilt$; export function build$() { if (isBuilt$) return; isBuilt$ = true; ${calls}${sets} }`
  return edited(code, [...edits, ...wrapped], imports + build)
}

/**
 * Turns `import * as tools` into a plain object. A bundled namespace has a getter for each export,
 * and V8 compiles every one of them on each start.
 */
const withPlainIndex = (file: string, code: string) => {
  const found = /^import \* as (\w+) from "\.\/tools\/index\.ts";?/m.exec(code)
  if (!found) return null
  const index = resolve(file, "../tools/index.ts")
  const names = parseSync(index, readText(index))
    .module.staticExports.flatMap(({ entries }) => entries)
    .flatMap(({ exportName, isType }) => (isType ? [] : exportName.name))
  // `export *` does not say what it exports.
  if (names.includes(null)) return null
  const members = names.toSorted().map((name) => `${quote(name)}: index$[${quote(name)}]`)
  const plain = `import * as index$ from "./tools/index.ts"; const ${found[1]} = {${members.join()}};`
  return edited(code, [[found.index, found.index + found[0].length, plain]], "")
}

export const deferTools = (): Plugin => {
  let prebuild: Prebuild
  return {
    name: "defer-tools",
    async buildStart() {
      const { features } = JSON.parse(readText("effect-mcp.json"))
      prebuild = await makePrebuild(features.includes("search"))
    },
    resolveId: {
      filter: { id: /\?later\.ts$/ },
      async handler(id, importer) {
        const found = await this.resolve(id.slice(0, -LATER.length), importer)
        return found && found.id + LATER
      }
    },
    load: {
      filter: { id: /\?later\.ts$/ },
      handler(id) {
        const file = id.slice(0, -LATER.length)
        const asItIs = { code: `export * from ${quote(file)}; export function build$() {}` }
        return { ...(laterSchemas(file, readText(file)) ?? asItIs), moduleType: "ts" }
      }
    },
    transform: {
      filter: {
        id: { include: [TOOL_FILE, SCHEMA_FILE, SERVER_FILE], exclude: /node_modules|\?/ }
      },
      handler(code, id) {
        if (SERVER_FILE.test(id)) return withPlainIndex(id, code)
        if (TOOL_FILE.test(id)) return deferTool(id, code, prebuild)
        if (laterSchemas(id, readText(id)) === undefined) return null
        // Other code gets the very schemas that the tools use, and gets them at once.
        const later = quote(id + LATER)
        const all = `export * from ${later}; import { build$ } from ${later}; build$()`
        return { code: all, map: { mappings: "" } }
      }
    }
  }
}
