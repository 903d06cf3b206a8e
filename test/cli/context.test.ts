/** How the search and paging features get into a project. */
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import {
  cli,
  makeProject,
  readText,
  readTree,
  succeed,
  tempDir,
  writeText
} from "../support/cli.ts"

const describeApi = (ids: ReadonlyArray<string>): string => {
  const folder = tempDir()
  const paths = Object.fromEntries(ids.map((id) => [`/${id}`, { get: { operationId: id } }]))
  writeText(folder, "api.json", JSON.stringify({ openapi: "3.1.0", paths }))
  return join(folder, "api.json")
}

const MANY = ["readMore", "searchTools", ...Array.from({ length: 39 }, (_, n) => `getPet${n}`)]

const add = (cwd: string, file: string, ...flags: Array<string>) =>
  cli(["add-openapi", file, "--name", "pets", "--no-verify", ...flags], { cwd })

describe.concurrent("add-openapi", () => {
  it("brings paging, offers search, and leaves their names to them", async () => {
    const root = await makeProject("--template", "empty")
    const file = describeApi(MANY)
    expect((await add(root, file)).all).toContain("--search")
    expect((await succeed(add(root, file, "--all"))).stdout).toContain("add-feature search")
    const searched = JSON.parse((await succeed(add(root, file, "--search", "--json"))).stdout)

    expect(searched.features).toEqual(["search"])
    expect(searched.tools.map(({ name }: { name: string }) => name)).toEqual(
      expect.arrayContaining(["pets_read_more", "pets_search_tools"])
    )
    expect(readText(root, "src/tools/index.ts")).toContain('{ readMore } from "#kit/paging"')
    expect(readText(root, "package.json")).toContain('"minisearch"')
  })

  it("does without paging, and add-feature refuses it, where a tool has its name", async () => {
    const root = await makeProject("--template", "empty")
    await succeed(cli(["add-tool", "read_more", "--no-verify"], { cwd: root }))
    const { features } = JSON.parse((await succeed(add(root, describeApi(["a"]), "--json"))).stdout)
    const before = readTree(root)

    expect(features).toEqual([])
    expect((await cli(["add-feature", "paging"], { cwd: root })).all).toContain(
      "rename tool read_more"
    )
    expect(readTree(root)).toEqual(before)
  })

  it("gives no tool the name of one that a feature serves", async () => {
    const root = await makeProject("--with", "search")
    const before = readTree(root)
    for (const words of [["add-tool"], ["rename", "tool", "current_time"]]) {
      const { stderr } = await cli([...words, "searchTools", "--no-verify"], { cwd: root })
      expect(stderr).toContain("The search feature serves a tool named search_tools itself.")
    }
    expect(readTree(root)).toEqual(before)
  })
})
