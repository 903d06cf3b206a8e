import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { McpProcess } from "#kit/testing"
import { cli, makeProject, readText, runScript, succeed, writeText } from "../../support/cli.ts"

const tool = (name: string, options: string, { before = "", after = "", rules = "" } = {}) => `
import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { Format, McpToolkit } from "#kit"
import { Folder } from "../schemas/folder.ts"
import { Counted } from "../schemas/counted.ts"
${before}
const Made = Tool.make("${name}", { description: "Größe \\"😀\\"", ${options} })${after};

export const ${name} = McpToolkit.handler(Made, (input) => Effect.sync(() => {
  if (input.fails) throw new Error("on purpose")
  return input
})${rules});
`

const echo = (fields: string) =>
  `parameters: Schema.Struct({ ${fields} }), success: Schema.Struct({ ${fields} })`

const TOOLS = {
  plain: tool("plain", echo("folder: Folder, fails: Schema.optionalKey(Schema.Boolean)"), {
    after: '.annotate(Tool.Readonly, true)\n.annotate(McpToolkit.Toolsets, ["a"])'
  }),
  ofEnvironment: tool("ofEnvironment", echo("region: Schema.Literal(process.env.REGION)")),
  withDefault: tool(
    "withDefault",
    echo("n: Schema.Int.pipe(Schema.withDecodingDefaultKey(Effect.succeed(2)))")
  ),
  counting: tool("counting", echo("n: Counted")),
  awaiting: tool("awaiting", echo("n: await Promise.resolve(Schema.Int)")),
  lenient: tool("lenient", echo("n: Schema.Int"), { after: ".annotate(Tool.Strict, false)" }),
  hidden: tool("hidden", echo("n: Schema.Int"), { rules: ", { visible: () => false }" }),
  eager: tool("eager", echo("folder: Own"), { before: "const Own = Schema.Array(Folder)" }),
  ...Object.fromEntries(
    Array.from({ length: 100 }, (_, n) => [`filler${n}`, tool(`filler${n}`, "")])
  )
}

const SCHEMAS = {
  folder: `import { Schema } from "effect"
    import { File } from "./file.ts"
    export type Folder = { readonly files: ReadonlyArray<unknown> }
    export const Folder: Schema.Top = Schema.Struct({ files: Schema.Array(File) }).annotate({ identifier: "Folder" })`,
  file: `\uFEFFimport { Schema } from "effect"\r
    import { Folder } from "./folder.ts"\r
    export const File = Schema.Struct({ parent: Schema.optionalKey(Schema.suspend((): Schema.Top => Folder)) });\r\n`,
  counted: `import { Schema } from "effect"
    export const Counted = Schema.Int.annotate({ description: String(console.error("made Counted")) })`
}

const byHand = async (...flags: ReadonlyArray<string>) => {
  const root = await makeProject("--template", "empty", ...flags)
  for (const [name, code] of Object.entries(SCHEMAS))
    writeText(root, `src/schemas/${name}.ts`, code)
  const exports = Object.entries(TOOLS).map(([name, code]) => {
    // Files that run at the start would make the counted schema.
    const isCounting = name === "counting"
    writeText(root, `src/tools/${name}.ts`, isCounting ? code : code.replace(/.*counted.ts"/, ""))
    return `export { ${name} } from "./${name}.ts"\n`
  })
  writeText(root, "src/tools/index.ts", exports.join(""))
  return root
}

const project = async (...flags: ReadonlyArray<string>) => {
  const root = await byHand(...flags)
  await succeed(cli(["add-prompt", "added", "--no-verify"], { cwd: root }))
  return root
}

it("is offered by upgrade to a project that grew by hand, and is current after an add", async () => {
  const offered = async (root: string) =>
    (await cli(["upgrade", "--dry-run"], { cwd: root })).stdout
  const [before, after] = await Promise.all([byHand().then(offered), project().then(offered)])
  expect(before).toContain("kit/large/build/deferTools.ts")
  expect(before).toContain('+import { deferTools } from "../large/build/deferTools.ts"')
  expect(after).not.toContain("kit/")
})

const start = (root: string, folder = "dist") =>
  McpProcess.spawn({
    ...McpProcess.node(join(root, folder, "main.js")),
    env: { REGION: "eu" }
  }).pipe(Effect.tap((client) => client.handshake))

const folder = { files: [{ parent: { files: [] } }] }

it.live("lists and answers as a build without it does", () =>
  Effect.gen(function* () {
    const root = yield* Effect.promise(() => project())
    const both = `[...bundles({}), ...bundles({ output: { dir: "eager" } }).map((it) => ({
      ...it, plugins: it.plugins.filter((plugin) => plugin?.name !== "defer-tools") }))]`
    const config = readText(root, "rolldown.config.mts").replace("bundles({})", both)
    writeText(root, "rolldown.config.mts", config)
    yield* Effect.promise(() => runScript(root, "build"))
    const counts = (folder: string) => {
      const code = readText(root, `${folder}/chunks/main-server.js`)
      const count = (text: string) => code.split(text).length - 1
      return { prebuilt: count('"returnsContent":'), getters: count("filler0:()=>") }
    }
    expect(counts("dist")).toEqual({ prebuilt: 102, getters: 0 })
    expect(counts("eager")).toEqual({ prebuilt: 0, getters: 1 })

    const [deferred, eager] = yield* Effect.all([start(root), start(root, "eager")])
    expect(yield* deferred.listTools).toEqual(yield* eager.listTools)
    for (const [name, input] of [
      ["plain", { folder }],
      ["plain", { folder: { files: [{ parent: 1 }] } }],
      ["eager", { folder: [folder] }],
      ["ofEnvironment", { region: "eu" }],
      ["withDefault", {}],
      ["lenient", { n: 1, other: 2 }]
    ] as const) {
      expect(yield* deferred.callTool(name, input)).toEqual(yield* eager.callTool(name, input))
    }

    yield* deferred.callTool("plain", { folder, fails: true })
    const line = TOOLS.plain.split("\n").findIndex((text) => text.includes("on purpose")) + 1
    const stderr = yield* deferred.stderrUntil((text) => /plain\.ts:\d+:/.test(text))
    expect(stderr).toContain(`plain.ts:${line}:`)
  })
)

it.live("with search, makes a tool's schemas only when it is used", () =>
  Effect.gen(function* () {
    const root = yield* Effect.promise(() => project("--with", "search"))
    const index = readText(root, "src/tools/index.ts")
    writeText(root, "src/tools/index.ts", index.replace("export { counting }", "export *"))
    yield* Effect.promise(() => runScript(root, "build"))
    const client = yield* start(root)

    expect(yield* client.listTools).toHaveLength(4)
    expect((yield* client.callTool("search_tools", { query: "counting" })).text).toContain(
      "counting"
    )
    // Only a schema file has this word, as a field of a parameter.
    expect((yield* client.callTool("search_tools", { query: "files" })).text).toContain('"plain"')
    // Its log line shows that stderr has caught up.
    yield* client.callTool("plain", { folder, fails: true })
    expect(yield* client.stderrUntil((text) => text.includes("on purpose"))).not.toContain(
      "Counted"
    )

    const result = yield* client.callTool("call_write_tool", {
      name: "counting",
      arguments: { n: 1 }
    })
    expect(result.structuredContent).toEqual({ n: 1 })
    yield* client.stderrUntil((text) => text.includes("made Counted"))
  })
)
