import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import fc from "fast-check"
import { parseSync } from "rolldown/utils"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { spell } from "../../src/generate/items/names.ts"
import { serviceItem } from "../../src/openapi/write/service.ts"
import { writeTools } from "../../src/openapi/write/tools.ts"
import { awkwardText } from "../schema/support.ts"
import {
  cli,
  makeProject,
  readText,
  readTree,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"
import { apiOf, callOf, fixture } from "./support.ts"

const save = (document: object): string => {
  const folder = tempDir()
  writeText(folder, "api.json", JSON.stringify({ openapi: "3.1.0", ...document }))
  return join(folder, "api.json")
}

const add = async (cwd: string, file: string, ...flags: Array<string>) =>
  JSON.parse(
    (await cli(["add-openapi", file, "--name", "pets", "--no-verify", "--json", ...flags], { cwd }))
      .stdout
  )

const statuses = (result: { tools: Array<{ name: string; status: string }> }) =>
  Object.fromEntries(result.tools.map(({ name, status }) => [name, status]))

describe.concurrent("add-openapi", () => {
  it("lists operations outside a project, by any spelling of a tag or an id", async () => {
    const flags = [
      "--list",
      "--tag",
      "notes",
      "--operation",
      "Upload,2fa",
      "--exclude",
      "update-note"
    ]
    const { stdout } = await succeed(
      cli(["add-openapi", fixture("tricky.yaml"), ...flags], { cwd: tempDir() })
    )
    expect(stdout.match(/^\w+(?= +[A-Z]+ \/)/gm)).toEqual([
      "list_notes",
      "note",
      "upload",
      "tricky_2fa"
    ])
  })

  it("writes nothing for too many operations or an unknown tag, and remembers a choice", async () => {
    const root = await makeProject("--template", "empty")
    const paths = (amount: number) =>
      Object.fromEntries(
        Array.from({ length: amount }, (_, n) => [
          `/p${n}`,
          { [n % 20 === 0 ? "get" : "post"]: { tags: ["all"] } }
        ])
      )
    const before = readTree(root)
    expect((await add(root, save({ paths: paths(41) }))).error.fix).toContain("--all")
    expect((await add(root, save({ paths: paths(2) }), "--tag", "none")).error.fix).toBe(
      "It has: all"
    )
    expect(readTree(root)).toEqual(before)

    await add(
      root,
      save({ paths: paths(41) }),
      "--read-only",
      "--exclude",
      "get_p20",
      "--base-url",
      "https://set.test"
    )
    expect(statuses(await add(root, save({ paths: paths(61) })))).toEqual({
      get_p0: "unchanged",
      get_p40: "unchanged",
      get_p60: "added"
    })
    expect(readText(root, "src/services/pets.ts")).toContain("https://set.test")
  })

  it("updates untouched files, keeps edited ones, and reports what is gone", async () => {
    const root = await makeProject()
    const version = (summary: string, schemas: Record<string, string>) => ({
      paths: Object.fromEntries(
        Object.entries(schemas).map(([operationId, name]) => {
          const content = {
            "application/json": { schema: { $ref: `#/components/schemas/${name}` } }
          }
          return [`/${operationId}`, { post: { operationId, summary, requestBody: { content } } }]
        })
      ),
      components: {
        schemas: Object.fromEntries(
          Object.values(schemas).map((name) => [name, { properties: { a: { type: "string" } } }])
        )
      }
    })
    const first = save(
      version("Old", { plain: "A", edited: "B", gone: "C", removed: "D", currentTime: "D" })
    )
    expect(statuses(await add(root, first))).toMatchObject({
      plain: "added",
      pets_current_time: "added"
    })
    const once = readTree(root)
    await add(root, first)
    expect(readTree(root)).toEqual(once)

    const mine = `${readText(root, "src/tools/edited.ts")}// mine\n`
    writeText(root, "src/tools/edited.ts", mine)
    await succeed(cli(["remove", "tool", "removed", "--no-verify"], { cwd: root }))
    const second = save(
      version("New", { plain: "E", edited: "E", removed: "D", currentTime: "D", fresh: "E" })
    )
    const result = await add(root, second)

    expect(statuses(result)).toEqual({
      plain: "updated",
      edited: "kept",
      pets_current_time: "updated",
      fresh: "added"
    })
    expect(result).toMatchObject({
      kept: [{ path: "src/tools/edited.ts", outdated: true }],
      gone: ["gone"],
      removed: ["removed"]
    })
    expect(readText(root, "src/tools/edited.ts")).toBe(mine)
    expect(readText(root, "src/tools/plain.ts")).toContain('"New"')
    // B and C stay for the tools that stay.
    expect(
      [..."abcde"].filter((name) => existsSync(join(root, `src/schemas/pets/${name}.ts`)))
    ).toEqual([..."bcde"])

    rmSync(join(root, "src/tools/edited.ts"))
    expect(statuses(await add(root, second, "--operation", "edited,removed"))).toMatchObject({
      edited: "added",
      removed: "added"
    })
    expect(readText(root, "src/tools/index.ts").match(/edited\.ts|removed\.ts/g)).toHaveLength(2)
  })

  it("puts --write-scope on tools that write, remembers it, and names an edited tool that lacks it", async () => {
    const root = await makeProject("--template", "empty")
    const file = save({ paths: { "/a": { get: {}, post: {}, delete: {} } } })
    const isScoped = (tool: string) =>
      readText(root, `src/tools/${tool}.ts`).includes('McpToolkit.Scopes, ["pets:write"]')
    await add(root, file)
    for (const path of ["src/tools/delete-a.ts", "src/tools/get-a.ts"]) {
      writeText(root, path, `${readText(root, path)}// mine\n`)
    }
    expect((await add(root, file, "--write-scope", "pets:write")).notes).toEqual([
      expect.stringMatching(/^delete_a: .*McpToolkit\.Scopes, \["pets:write"\]/)
    ])

    await add(root, save({ paths: { "/a": { post: {} }, "/b": { get: {}, put: {} } } }))
    expect(["post-a", "put-b", "get-b"].map(isScoped)).toEqual([true, true, false])
  })

  it("makes toolsets of the tags", async () => {
    const root = await makeProject("--template", "empty")
    const tags = ["Pet Store", "pet/store", "v1.pets", "***"]
    await add(root, save({ paths: { "/a": { get: { tags }, post: {} } } }))

    expect(readText(root, "src/tools/get-a.ts")).toContain('Toolsets, ["pet-store", "v1.pets"]')
    expect(readText(root, "src/tools/post-a.ts")).not.toContain("Toolsets")
  })

  it("does the same with --read-scope for tools that read", async () => {
    const root = await makeProject("--template", "empty")
    const file = save({ paths: { "/a": { get: {}, post: {} } } })
    await add(root, file)
    for (const path of ["src/tools/get-a.ts", "src/tools/post-a.ts"]) {
      writeText(root, path, `${readText(root, path)}// mine\n`)
    }
    expect((await add(root, file, "--read-scope", "pets:read")).notes).toEqual([
      expect.stringMatching(/^get_a: .*McpToolkit\.Scopes, \["pets:read"\]/)
    ])

    await add(root, save({ paths: { "/a": { get: {} }, "/b": { get: {}, put: {} } } }))
    expect(readText(root, "src/tools/get-b.ts")).toContain('McpToolkit.Scopes, ["pets:read"]')
    expect(readText(root, "src/tools/put-b.ts")).not.toContain("Scopes")
  })

  it("says when no credential will be sent", async () => {
    const cwd = await makeProject("--template", "empty")
    const command = ["add-openapi", save({ paths: { "/a": { get: {} } } }), "--name", "pets"]
    const printed = async (...flags: Array<string>) =>
      (await succeed(cli([...command, "--dry-run", ...flags], { cwd }))).stdout

    expect(await printed()).toContain("import it again with --auth bearer")
    expect(await printed("--auth", "bearer")).not.toContain("import it again with --auth")
  })

  it("applies an overlay, and remembers it and --auth from any folder", async () => {
    const root = await makeProject("--template", "empty")
    const file = save({ paths: { "/a": { get: { operationId: "a" }, delete: {} } } })
    const actions = [
      { target: "$.paths['/a'].get", update: { operationId: "findPets", description: "Ours." } },
      { target: "$.paths.*.delete", remove: true },
      { target: "$.webhooks", remove: true }
    ]
    writeText(root, "api/overlay.yaml", JSON.stringify({ overlay: "1.0.0", actions }))
    const flags = ["--overlay", "overlay.yaml", "--auth", "header:X-Key"]
    const first = await add(join(root, "api"), file, ...flags)
    expect(first).toMatchObject({
      tools: [{ name: "find_pets" }],
      variables: ["PETS_BASE_URL", "PETS_X_KEY"],
      notes: [expect.stringContaining("$.webhooks matches nothing")]
    })

    const before = readTree(root)
    await succeed(cli(["add-openapi", file, "--no-verify"], { cwd: root }))
    expect(readTree(root)).toEqual(before)
    rmSync(join(root, "api/overlay.yaml"))
    expect((await add(root, file)).error.message).toContain("api/overlay.yaml, which is gone")
  })

  it("describes a new server by the API, keeps the user's description, and writes no secret", async () => {
    const file = save({
      info: { title: "Pet $& Shop" },
      paths: { "/a": { get: { tags: ["Cats"] } } }
    })
    const root = await makeProject("--openapi", file)
    expect(JSON.parse(readText(root, "package.json")).description).toBe(
      "An MCP server for Pet $& Shop"
    )
    expect(readText(root, "src/services/pet.ts")).toContain("Its tools cover: Cats.")

    const own = await makeProject("--template", "empty", "--description", "Mine")
    const before = readTree(own)
    const { error } = await add(own, file, "--base-url", "https://api.test/?key=SECRET")
    expect(error.fix).toContain("--auth query:key")
    expect(readTree(own)).toEqual(before)
    await add(own, file)
    expect(JSON.parse(readText(own, "package.json")).description).toBe("Mine")
  })

  it("takes the API's name from --api-name at creation", async () => {
    const file = save({ info: { title: "Corner Shop API" }, paths: { "/a": { get: {} } } })
    const root = await makeProject("--openapi", file, "--api-name", "shop")

    expect(readText(root, "src/services/shop.ts")).toContain("SHOP_BASE_URL")
    expect((await cli([tempDir(), "--api-name", "shop", "--yes"])).all).toContain(
      "without --openapi"
    )
  })

  it("takes any object for a form that is described as an array", async () => {
    const root = await makeProject("--template", "empty")
    const content = { "application/x-www-form-urlencoded": { schema: { type: "array" } } }
    const { notes } = await add(
      root,
      save({ paths: { "/a": { post: { requestBody: { content } } } } })
    )

    expect(notes).toEqual([expect.stringContaining("The form body names no fields")])
    expect(readText(root, "src/tools/post-a.ts")).not.toContain("Schema.Array")
  })

  it("needs no name for a description that was imported before, and one for any other", async () => {
    const root = join(tempDir(), "my-server")
    const file = save({ info: { title: "Pets" }, paths: { "/a": { get: {}, post: {} } } })
    const created = await succeed(
      cli([root, "--openapi", file, "--yes", "--no-install", "--no-git"])
    )
    const [, ...command] = /run: (.*)/.exec(created.stdout)![1]!.split(" ")
    const run = async (...words: Array<string>) =>
      JSON.parse((await cli([...words, "--no-verify", "--json"], { cwd: root })).stdout)
    const again = { name: "pets", tools: [{ status: "unchanged" }, { status: "unchanged" }] }

    expect(await run(...command)).toMatchObject(again)
    expect(await run("add-openapi", file)).toMatchObject(again)
    const other = save({ info: { title: "Pets" }, paths: { "/a": { get: {} }, "/b": { get: {} } } })
    expect((await run("add-openapi", other)).error.message).toBe("The API needs a name.")
  })

  it("overwrites no file and no service that it did not write", async () => {
    const root = await makeProject()
    writeText(root, "src/schemas/pets/note.ts", "// mine\n")
    const before = readTree(root)
    expect((await add(root, fixture("tricky.yaml"))).error.message).toContain(
      "src/schemas/pets/note.ts"
    )
    const taken = await cli(["add-openapi", fixture("swagger.json"), "--name", "time-zones"], {
      cwd: root
    })
    expect(taken.stderr).toContain("already in use")
    expect(readTree(root)).toEqual(before)
  })
})

it("keeps a description's text inside string literals", async () => {
  /** The syntax tree of every generated file, without what its strings and keys say. */
  const shapeOf = async (text: string) => {
    const schema = {
      type: "object",
      description: text,
      properties: { [text]: { enum: [text], default: text } }
    }
    const post = {
      operationId: "a",
      description: text,
      parameters: [{ name: `?${text}`, in: "query", description: text }],
      requestBody: { content: { "application/json": { schema } } }
    }
    const api = await apiOf({
      info: { title: text },
      paths: { [`/${text.replace(/[{}?#/]/g, "")}`]: { post } },
      components: { securitySchemes: { [text]: { type: "apiKey", in: "query", name: text } } }
    })
    const call = callOf(api, "a")
    const inputs = call.inputs.map((input) => ({ ...input, name: "x" }))
    const { tools } = Effect.runSync(
      writeTools(api, spell("pets"), [
        { name: "a", operation: api.operations[0]!, call: { ...call, inputs } }
      ])
    )
    return [serviceItem(api, spell("pets"), []), ...tools]
      .flatMap(({ source, test }) => [source, test])
      .map((source) => {
        const { comments, errors, program } = parseSync("a.ts", source)
        const types = JSON.stringify(program, (key, value) =>
          key === "key" ? undefined : value
        ).match(/"type":"\w+"/g)
        return { errors, comments: comments.length, types }
      })
  }
  const plain = await shapeOf("a z")
  await fc.assert(
    fc.asyncProperty(awkwardText, async (text) => void expect(await shapeOf(text)).toEqual(plain)),
    { seed: 3, numRuns: 40 }
  )
})

it("imports a body whose media type only looks like JSON", async () => {
  const root = await makeProject("--template", "empty")
  const content = { "application/json-seq": { schema: { type: "string" } } }
  const file = save({
    paths: { "/a": { post: { operationId: "send", requestBody: { content } } } }
  })
  expect(statuses(await add(root, file))).toEqual({ send: "added" })
  expect(readText(root, "test/tools/send.test.ts")).toContain("application/json-seq")
})

it("verifies a tool whose text body may be null", async () => {
  const cwd = await makeProject("--template", "empty")
  const content = { "text/plain": { schema: { type: "string", nullable: true } } }
  const file = save({ openapi: "3.0.3", paths: { "/a": { post: { requestBody: { content } } } } })
  await succeed(cli(["add-openapi", file, "--name", "pets"], { cwd }))
})
