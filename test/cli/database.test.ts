import { readdirSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { tableNames } from "../../src/generate/table/model.ts"
import { SQL_DRIVERS } from "../../src/generate/versions.ts"
import {
  cli,
  makeProject,
  readText,
  readTree,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"
import { hasEngine } from "../support/database.ts"
import { homeAt } from "../support/home.ts"

/** Enough for any Node. Nothing here connects to it. */
const DATABASE_URL = "postgres://127.0.0.1/unused"
const change = (cwd: string, ...args: Array<string>) =>
  cli([...args, "--no-verify"], { cwd, env: { DATABASE_URL } })

describe("add-feature database", () => {
  it("gives its packages and its volume only to a project that has it, in either order", async () => {
    const [first, second] = [await makeProject("--with", "http"), join(tempDir(), "my-server")]
    expect(Object.values(readTree(first)).join()).not.toMatch(/@effect\/sql-|VOLUME/)

    await succeed(change(first, "add-feature", "database"))
    const flags = ["--yes", "--no-install", "--no-git", "--with", "database,http"]
    await succeed(cli([second, ...flags], { env: { DATABASE_URL } }))

    for (const root of [first, second]) {
      const json = (path: string) => JSON.parse(readText(root, path))
      expect(json("package.json").devDependencies).toMatchObject(SQL_DRIVERS)
      expect(json("effect-mcp.json").packageJson.devDependencies).toMatchObject(SQL_DRIVERS)
      expect(json("package-lock.json").packages).toHaveProperty(["node_modules/@effect/sql-pg"])
      expect(readText(root, "Dockerfile").match(/^VOLUME \/app\/\.data$/gm)).toHaveLength(1)
    }
    expect(readText(first, "package-lock.json")).toBe(readText(second, "package-lock.json"))
  })

  it.skipIf(hasEngine.sqlite)(
    "writes nothing without SQLite, until .env names PostgreSQL",
    async () => {
      const [root, parent] = [await makeProject(), tempDir()]
      const before = readTree(root)
      const env = { DATABASE_URL: undefined }
      const add = () => cli(["add-feature", "database", "--no-verify"], { cwd: root, env })
      const refusals = [
        await add(),
        await cli(["my-server", "--yes", "--no-install", "--with", "database"], {
          cwd: parent,
          env
        })
      ]

      for (const { exitCode, stderr } of refusals) {
        expect(exitCode).toBe(1)
        expect(stderr).toContain("Use Node 22.16 or later, or use PostgreSQL")
      }
      expect([readTree(root), readdirSync(parent)]).toEqual([before, []])
      writeText(root, ".env", `\uFEFFDATABASE_URL="${DATABASE_URL}"\r\n`)
      await succeed(add())
    }
  )
})

it("upgrade keeps the drivers current, and connect says when a client would miss DATABASE_URL", async () => {
  const root = await makeProject()
  await succeed(change(root, "add-feature", "database"))
  writeText(root, ".env", `DATABASE_URL=${DATABASE_URL}\n`)
  for (const path of ["package.json", "effect-mcp.json"])
    writeText(root, path, readText(root, path).replace(/(sql-pg": ")[^"]+/, "$14.0.0"))
  const run = (...args: Array<string>) => succeed(cli(args, { cwd: root, env: homeAt(tempDir()) }))

  expect((await run("upgrade", "--dry-run")).stdout).toMatch(
    new RegExp(`^\\+ +"@effect/sql-pg": "${SQL_DRIVERS["@effect/sql-pg"]}"`, "m")
  )
  expect((await run("connect", "cursor", "--scope", "user")).stdout).toContain("--env DATABASE_URL")
})

it("add-migration numbers its files, and remove warns before it takes one away", async () => {
  const root = await makeProject()
  await succeed(change(root, "add-feature", "database"))
  await succeed(change(root, "add-migration", "addIndex"))
  await succeed(change(root, "add-migration", "add-index"))

  expect(readText(root, "src/migrations/index.ts").split("\n").slice(1)).toEqual([
    'export { addIndex } from "./0001-add-index.ts"',
    'export { addIndex0002 } from "./0002-add-index.ts"',
    ""
  ])
  const refused = await change(root, "remove", "migration", "0002_add_index")
  expect(refused.stderr).toContain("would refuse every database that has run it")
})

describe("add-table", () => {
  it.each([
    ["ticket", "ticket", "list_tickets", "Tickets"],
    ["Categories", "category", "list_categories", "Categories"],
    ["orderLine", "order_line", "list_order_lines", "OrderLines"],
    ["status", "status", "list_statuses", "Statuses"],
    ["news", "news", "list_news", "NewsRepository"]
  ])("names the parts of %s", (typed, one, list, service) => {
    expect(tableNames(typed)).toMatchObject({
      one: { snake: one },
      tools: { list },
      service: { pascal: service }
    })
  })

  it("sets hints, toolset and scopes, refuses what it cannot write, and keeps the migration", async () => {
    const root = await makeProject()
    const add = (...args: Array<string>) => change(root, "add-table", ...args)
    await succeed(
      add("note", "--owned", "--column", "body", "--read-scope", "r", "--write-scope", "w")
    )

    expect(readText(root, "src/tools/delete-note.ts")).toMatch(
      /Destructive, true.*Scopes, \["w"\].*Toolsets, \["notes"\]/s
    )
    expect(readText(root, "src/tools/get-note.ts")).toMatch(/Readonly, true.*Scopes, \["r"\]/s)
    expect(readText(root, "src/resources/note.ts")).toContain('scopes: ["r"]')
    expect(readText(root, "src/services/notes.ts")).toMatch(
      /Caller.ownerOf.*Repository.privateEvents/s
    )

    await succeed(change(root, "remove", "table", "notes"))
    const before = readTree(root)
    expect(Object.keys(before).filter((path) => path.includes("note"))).toEqual([
      "src/migrations/0001-create-notes.ts"
    ])
    const refusals = {
      "already creates the table notes": add("note", "--column", "body"),
      "needs a column": add("task"),
      "already has a column named Created_At": add("task", "--column", "Created_At"),
      "--unique names no column": add("task", "--column", "a", "--unique", "b"),
      "already in use by the service TimeZones": add("time_zone", "--column", "a")
    }
    for (const [message, refused] of Object.entries(refusals))
      expect((await refused).stderr).toContain(message)
    expect(readTree(root)).toEqual(before)
  })
})
