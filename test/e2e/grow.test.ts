import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import fc from "fast-check"
import { cpSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, beforeAll, expect, it } from "vitest"
import { awkwardText } from "../schema/support.ts"
import {
  CHECKOUT,
  cli,
  makeProject,
  readText,
  runScript,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"

const schema = (name: string) => join(CHECKOUT, "fixtures/schemas", name)
const params = (...specs: Array<string>) => specs.flatMap((spec) => ["--param", spec])
const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff, 13, 10])
const GUIDE = "# Größe `${x}`\r\n"
const TEXTS = [
  "- \"quotes\" 'and' `ticks` ${x} {{y}} */ \\n \\\n\ttab\r\n中文 😀 ",
  ...fc.sample(awkwardText, { seed: 5, numRuns: 3 })
]
const EVERY_TYPE = params(
  "city City to look up",
  "ratio:number=0.5",
  "limit:int=10 Most results",
  "exact?:boolean",
  "day?:date",
  "at?:datetime",
  "link?:url",
  "id?:uuid",
  "extra?:json",
  "more?:json[]",
  "units:enum(metric,imperial)=metric",
  "tags:string[]=a,b",
  "address?.zip",
  "page.size:int=20"
)

const client = new Client({ name: "test", version: "1.0.0" })
let root: string
const add = (...args: Array<string>) => succeed(cli([...args, "--no-verify"], { cwd: root }))
const call = async (name: string, args: Record<string, unknown>) =>
  client.callTool({ name, arguments: args })
const read = async (uri: string) => (await client.readResource({ uri })).contents

beforeAll(async () => {
  root = await makeProject("--template", "empty")
  const logo = join(tempDir(), "My Logo #1.PNG")
  writeFileSync(logo, PNG)
  writeText(root, "notes/the guide.md", GUIDE)
  writeText(root, "notes/data.json", "{}\n")

  await add("add-service", "notes")
  await add("add-service", "context")
  await add(
    "add-tool",
    "Get Weather",
    ...EVERY_TYPE,
    "--title",
    "Weather",
    "--read-only",
    "--idempotent"
  )
  await add(
    "add-tool",
    "notes",
    "--service",
    "Notes",
    "--service",
    "context",
    "--scope",
    "notes:write"
  )
  await add("add-tool", "delete", ...params("class", "then?", "x-y?"), "--destructive")
  await add(
    "add-tool",
    "then",
    ...params("input"),
    "--returns",
    "sum:int The sum",
    "--returns",
    "at.day:date"
  )
  await add(
    "add-tool",
    "condition",
    "--input-schema",
    schema("filter.yaml"),
    "--output-schema",
    schema("filter.yaml")
  )
  await add("add-tool", "filter", "--input-schema", schema("filter.yaml"))
  await add("add-tool", "input", "--input-schema", schema("action.json"))
  await add("add-tool", "schema", "--input-schema", schema("open.json"))
  await add("add-tool", "a_name_that_is_just_as_long_as_clients_will_do")
  await add("add-resource", "class", "--mime-type", "application/json", "--uri", "app://a:1/b*?c=d")
  await add(
    "add-resource",
    "note",
    "--uri",
    "notes://{ user }/files/{+path}",
    "--mime-type",
    "text/csv"
  )
  await add("add-resource", "file", "--file", "notes/the guide.md")
  await add("add-resource", "data", "--file", "notes/data.json")
  await add("add-resource", "logo", "--file", logo)
  await add("add-prompt", "plan", ...EVERY_TYPE)
  for (const [index, text] of TEXTS.entries()) {
    const description = `--description=${text}`
    await add("add-tool", `text${index}`, description, ...params(`a:string ${text}`))
    if (index > 0) continue
    await add("add-resource", "text", description)
    await add("add-prompt", "text", description)
  }
  const verified = await succeed(cli(["add-prompt", "constructor"], { cwd: join(root, "src") }))
  expect(verified.stdout).toContain("Verified: the server serves the prompt constructor")

  rmSync(logo)
  const bundle = join(tempDir(), "bundle")
  cpSync(join(root, "dist"), bundle, { recursive: true })
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: ["main.js"], cwd: bundle })
  )
}, 600_000)

afterAll(() => client.close())

it("leaves a project whose check and tests pass", async () => {
  await runScript(root, "check")
  await runScript(root, "test")
})

it("serves every description, default, bound and format", async () => {
  const { tools } = await client.listTools()
  const tool = (name: string) => tools.find((each) => each.name === name)
  expect(tool("get_weather")).toMatchObject({
    title: "Weather",
    annotations: { readOnlyHint: true, idempotentHint: true },
    inputSchema: {
      required: ["city"],
      properties: {
        limit: { type: "integer", default: 10, description: "Most results" },
        at: { type: "string", format: "date-time" }
      }
    }
  })
  expect(tool("delete")?.annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true })
  expect(tool("filter")?.inputSchema.properties).toMatchObject({
    limit: { format: "int32", minimum: 1, maximum: 50, default: 10, description: "Most rows" },
    label: {
      description: "A label",
      anyOf: [{ minLength: 3, pattern: "^[a-z/]+$" }, { type: "null" }]
    }
  })
  for (const [index, description] of TEXTS.entries()) {
    const properties = { a: { description: description.trim() } }
    expect(tool(`text${index}`)).toMatchObject({ description, inputSchema: { properties } })
  }
  const others = [
    ...(await client.listResources()).resources,
    ...(await client.listPrompts()).prompts
  ]
  expect(others.filter(({ name }) => name === "text").map((it) => it.description)).toEqual([
    TEXTS[0],
    TEXTS[0]
  ])
})

it("returns the decoded input, or refuses and names the file", async () => {
  expect((await call("get_weather", { city: "Oslo" })).structuredContent).toEqual({
    city: "Oslo",
    ratio: 0.5,
    limit: 10,
    units: "metric",
    tags: ["a", "b"],
    page: { size: 20 }
  })
  expect((await call("get_weather", { city: "Oslo", day: "1" })).isError).toBe(true)
  expect((await call("delete", { class: "a" })).structuredContent).toEqual({ class: "a" })
  expect((await call("filter", { where: { all: [{ field: "a" }] } })).structuredContent).toEqual({
    where: { all: [{ field: "a", exact: true }] },
    limit: 10
  })
  expect((await call("input", { action: "close" })).structuredContent).toEqual({
    action: "close",
    force: false
  })
  expect((await call("input", { action: "close", path: "a" })).isError).toBe(true)
  expect((await call("schema", { next: { other: 1 } })).structuredContent).toEqual({
    next: { other: 1 }
  })
  expect(await call("then", { input: "a" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("src/tools/then.ts") }]
  })
})

it("serves files from the bundle alone, and templates with safe variables", async () => {
  expect(await read("resource://file")).toMatchObject([{ mimeType: "text/markdown", text: GUIDE }])
  expect(await read("resource://logo")).toMatchObject([
    { mimeType: "image/png", blob: PNG.toString("base64") }
  ])
  expect(await read("notes://a%20b/files/c/d.txt")).toMatchObject([
    { mimeType: "text/csv", text: '{"user":"a b","path":"c/d.txt"}' }
  ])
  for (const path of ["../x", "a/%2E%2E/x", "a%00", "a%5Cb", "/etc", "C:/x"]) {
    await expect(read(`notes://a/files/${path}`), path).rejects.toThrow("not found")
  }
})

it("decodes prompt arguments", async () => {
  const get = (limit: string) => client.getPrompt({ name: "plan", arguments: { city: "7", limit } })
  expect((await get("3")).messages[0]?.content).toMatchObject({
    text: expect.stringContaining('{"city":"7","ratio":0.5,"limit":3,')
  })
  await expect(get("many")).rejects.toThrow("limit")
})

it("lists what is served, and verifies a removal", async () => {
  const removed = await succeed(cli(["remove", "resource", "logo"], { cwd: root }))
  expect(removed.stdout).toContain("delete assets/logo.png")
  expect(removed.stdout).toContain("without the resource logo")
  const listed = JSON.parse((await succeed(cli(["list", "--json"], { cwd: root }))).stdout)
  expect(listed.source).toBe("server")
  expect(listed.tools).toContainEqual(
    expect.objectContaining({ name: "delete", file: "src/tools/delete.ts" })
  )
  expect(listed.resources.map(({ name }: { name: string }) => name).sort()).toEqual([
    "class",
    "data",
    "file",
    "note",
    "text"
  ])
  expect(listed.services).toMatchObject([{ name: "Notes" }, { name: "ContextService" }])
})

it("keeps the files and exits 1 when the check fails", async () => {
  writeText(root, "src/broken.ts", 'export const count: number = "many"\n')
  const { all, exitCode } = await cli(["add-tool", "late"], { cwd: root })
  expect(exitCode).toBe(1)
  expect(all).toContain("src/broken.ts")
  expect(readText(root, "src/tools/index.ts")).toContain("./late.ts")
})

it("fails when the server does not serve the new item", async () => {
  rmSync(join(root, "src/broken.ts"))
  writeText(
    root,
    "src/server.ts",
    readText(root, "src/server.ts").replace("  prompts,", "  prompts: {},")
  )
  const { all, exitCode } = await cli(["add-prompt", "unseen"], { cwd: root })
  expect(exitCode).toBe(1)
  expect(all).toContain("does not serve the prompt unseen")
})
