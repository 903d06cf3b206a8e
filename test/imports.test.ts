/** The direction of imports. test/kit/anyRuntime.test.ts checks that the core needs no Node. */
import { readdirSync } from "node:fs"
import { join, posix } from "node:path"
import { parseSync } from "rolldown/utils"
import { describe, expect, it } from "vitest"
import { FEATURES, withNeeds } from "../src/generate/feature.ts"
import { managedKit } from "../src/generate/managed.ts"
import { CHECKOUT, readText } from "./support/cli.ts"

interface Import {
  readonly from: string
  /** A path under src/, or a package. */
  readonly to: string
}

const importsOf = (from: string): ReadonlyArray<Import> => {
  const text = readText(CHECKOUT, `src/${from}`)
  const { dynamicImports, staticExports, staticImports } = parseSync(from, text).module
  const specifiers = [
    ...staticImports.map(({ moduleRequest }) => moduleRequest.value),
    ...staticExports.flatMap(({ entries }) =>
      entries.flatMap((it) => it.moduleRequest?.value ?? [])
    ),
    ...dynamicImports.map(({ moduleRequest: { end, start } }) => text.slice(start + 1, end - 1))
  ]
  return specifiers.map((specifier) => {
    if (specifier.startsWith("#kit")) return { from, to: `${specifier.slice(1)}/index.ts` }
    const isRelative = specifier.startsWith(".")
    return { from, to: isRelative ? posix.join(posix.dirname(from), specifier) : specifier }
  })
}

const files = readdirSync(join(CHECKOUT, "src"), { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts"))
const imports = files.flatMap(importsOf)
const isOurs = ({ to }: Import) => files.includes(to)
const shown = (found: ReadonlyArray<Import>) => found.map(({ from, to }) => `${from} -> ${to}`)

/** From the bottom up. A folder imports only the rows before its own, so there is no cycle. */
const LAYERS = [
  ["kit", "UserError.ts", "Steps.ts", "printable.ts"],
  ["tryFiles.ts", "listen.ts"],
  ["disk.ts"],
  ["plan", "schema"],
  ["project"],
  ["generate", "signIn"],
  ["verify"],
  ["change"],
  ["create", "dev", "openapi", "call", "connect", "pack", "upgrade"],
  ["preview"],
  ["cli"]
]

const folderOf = (file: string) => file.split("/")[0]!
const layerOf = (file: string) => LAYERS.findIndex((row) => row.includes(folderOf(file)))

/** The two folders with one parent that an import leads between, such as cli/create and cli/shared. */
const siblingsOf = ({ from, to }: Import): ReadonlyArray<Import> => {
  const [left, right] = [posix.dirname(from).split("/"), posix.dirname(to).split("/")]
  const depth = left.findIndex((name, index) => name !== right[index])
  if (depth === -1 || depth === right.length) return []
  return [{ from: left.slice(0, depth + 1).join("/"), to: right.slice(0, depth + 1).join("/") }]
}

/** Drops the imports at the loose ends of the graph, until only those of cycles are left. */
const inCycles = (edges: ReadonlyArray<Import>): ReadonlyArray<Import> => {
  const [sources, targets] = [
    new Set(edges.map((it) => it.from)),
    new Set(edges.map((it) => it.to))
  ]
  const kept = edges.filter(({ from, to }) => targets.has(from) && sources.has(to))
  return kept.length === edges.length ? kept : inCycles(kept)
}

describe("src/", () => {
  it("has every folder in a layer", () => {
    expect(files.filter((file) => layerOf(file) === -1)).toEqual([])
  })

  it("imports only from lower layers", () => {
    const others = imports.filter(isOurs).filter(({ from, to }) => folderOf(from) !== folderOf(to))
    expect(shown(others.filter(({ from, to }) => layerOf(to) >= layerOf(from)))).toEqual([])
  })

  it("has no cycle between the folders inside a folder", () => {
    // The kit's guard/ and internal/ are both its core, which every project receives whole.
    const between = imports
      .filter(isOurs)
      .flatMap(siblingsOf)
      .filter(({ from, to }) => from !== "kit/internal" || to !== "kit/guard")
    expect([...new Set(shown(inCycles(between)))]).toEqual([])
  })

  it("leaves writing plans to the workflows below src/cli", () => {
    const writing = imports.filter(
      ({ from, to }) => from.startsWith("cli/") && /^plan\/(apply|journal)\.ts$/.test(to)
    )
    expect(shown(writing)).toEqual([])
  })
})

describe("the kit", () => {
  it.each([undefined, ...FEATURES].map((feature) => [feature?.name ?? "no feature", feature]))(
    "of a project with %s holds every file that it imports",
    (_, feature) => {
      const names = feature ? withNeeds(feature).map(({ name }) => name) : []
      const received = managedKit(names).map(({ path }) => path)
      const missing = imports.filter(
        (each) => received.includes(each.from) && isOurs(each) && !received.includes(each.to)
      )
      expect(shown(missing)).toEqual([])
    }
  )

  it("has no file that no project receives", () => {
    const received = managedKit(FEATURES.map(({ name }) => name)).map(({ path }) => path)
    expect(files.filter((file) => file.startsWith("kit/") && !received.includes(file))).toEqual([])
  })
})

it("gives each service of the kit its own key, since two with one key replace each other", () => {
  const keys = files
    .filter((file) => file.startsWith("kit/"))
    .flatMap(
      (file) => readText(CHECKOUT, `src/${file}`).match(/(?<=[>)]\(\s*")kit\/[\w/]+(?=")/g) ?? []
    )
  expect(keys).toContain("kit/Caller")
  expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([])
})
