import { Effect } from "effect"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { beforeEach, describe, expect, it } from "vitest"
import { FEATURES } from "../../src/generate/feature.ts"
import type { Feature } from "../../src/generate/features/Feature.ts"
import { planProject } from "../../src/generate/project.ts"
import { apply } from "../../src/plan/apply.ts"
import * as Plan from "../../src/plan/Plan.ts"
import { resolve } from "../../src/plan/resolve.ts"
import { changeProject } from "../../src/change/changeProject.ts"
import { MANIFEST_FILE } from "../../src/project/Manifest.ts"
import { planUpgrade } from "../../src/upgrade/plan.ts"
import { readText, readTree, tempDir, writeText } from "../support/cli.ts"
import { editJson, readJson } from "../support/json.ts"
import { ageFile, editFile, forgetFile, kitPaths, recordEntry, recordFile } from "./older.ts"

let root: string
let fresh: Record<string, string>

const create = async (features: ReadonlyArray<Feature>) => {
  root = tempDir()
  const options = { name: "notes", description: undefined, root, features }
  const { plan } = planProject({ ...options, template: "empty", packageManager: "pnpm" })
  await Effect.runPromise(Effect.flatMap(resolve(root, plan), (changes) => apply(root, changes)))
  fresh = readTree(root)
}

const upgrade = async (options = { force: false }) => {
  const changing = changeProject({ dryRun: false, folder: root }, (project) =>
    planUpgrade(project, options)
  )
  return (await Effect.runPromise(changing)).proposal
}

const change = (...plan: Plan.Plan) =>
  Effect.runPromise(changeProject({ dryRun: false, folder: root }, () => Effect.succeed({ plan })))

const addSource = () => change(Plan.write("src/tools/new.ts", "export {}\n"))

beforeEach(() => create([]))

it("finds nothing due in a new project with every feature", async () => {
  await create(FEATURES)
  expect(await upgrade()).toMatchObject({ due: false, plan: [] })
  expect(readTree(root)).toEqual(fresh)
})

describe("managed files", () => {
  it("replaces untouched ones, restores missing ones, adds new ones and removes obsolete ones", async () => {
    const [aged, missing, added] = kitPaths(root)
    ageFile(root, aged)
    ageFile(root, "tsconfig.json")
    rmSync(join(root, missing))
    forgetFile(root, added)
    recordFile(root, "kit/Obsolete.ts", "export {}\n")
    expect(await upgrade()).toMatchObject({ due: true, files: { kept: [] } })
    expect(readTree(root)).toEqual(fresh)
  })

  it("takes other line ends or a byte order mark for no edit, and keeps the line ends", async () => {
    const [aged, same] = kitPaths(root)
    ageFile(root, aged)
    for (const path of [aged, same])
      writeText(root, path, `\uFEFF${readText(root, path).replaceAll("\n", "\r\n")}`)
    const { files, plan } = await upgrade()
    expect(files.kept).toEqual([])
    expect(plan.map(({ path }) => path)).toEqual([aged])
    expect(readText(root, aged)).toBe(fresh[aged]?.replaceAll("\n", "\r\n"))
  })

  it("keeps every edited one, with the difference where ours changed too", async () => {
    const [both, mineOnly, collides] = kitPaths(root)
    ageFile(root, both)
    recordFile(root, "kit/Obsolete.ts", "export {}\n")
    forgetFile(root, collides)
    writeText(root, collides, "// Mine from the start\n")
    const paths = [both, mineOnly, collides, "kit/Obsolete.ts"]
    const edits = paths.map((path) => editFile(root, path))

    const { files } = await upgrade()
    expect(paths.map((path) => readText(root, path))).toEqual(edits)
    expect(files.kept).toEqual([
      { path: both, ours: "changed", diff: expect.stringContaining("-// An earlier version") },
      { path: mineOnly, ours: "unchanged" },
      { path: collides, ours: "changed", diff: expect.stringContaining("-// Mine from the start") },
      { path: "kit/Obsolete.ts", ours: "removed" }
    ])
  })

  it("shows a kept difference again without being due, until the edit is undone", async () => {
    const [path] = kitPaths(root)
    ageFile(root, path)
    const unedited = readText(root, path)
    editFile(root, path)
    expect((await upgrade()).due).toBe(true)
    expect(await upgrade()).toMatchObject({ due: false, files: { kept: [{ ours: "changed" }] } })

    writeText(root, path, unedited)
    await upgrade()
    expect(readTree(root)).toEqual(fresh)
  })

  it("saves each edit before --force replaces it, and never over an earlier copy", async () => {
    const [path] = kitPaths(root)
    recordFile(root, "kit/Obsolete.ts", "export {}\n")
    writeText(root, `${path}.orig`, "An earlier copy")
    const [edited, obsolete] = [editFile(root, path), editFile(root, "kit/Obsolete.ts")]
    await upgrade({ force: true })
    expect(readTree(root)).toEqual({
      ...fresh,
      [`${path}.orig`]: "An earlier copy",
      [`${path}.2.orig`]: edited,
      "kit/Obsolete.ts.orig": obsolete
    })
  })

  it("leaves the user's code alone, even with --force", async () => {
    editFile(root, "src/main.ts")
    rmSync(join(root, "README.md"))
    writeText(root, "kit/Mine.ts", "export {}\n")
    const before = readTree(root)
    expect((await upgrade({ force: true })).due).toBe(false)
    expect(readTree(root)).toEqual(before)
  })
})

describe("package.json", () => {
  it("updates, adds and removes what we wrote", async () => {
    recordEntry(root, ["devDependencies", "effect"], "4.0.0")
    recordEntry(root, ["devDependencies", "obsolete"], "1.0.0")
    recordEntry(root, ["scripts", "format"])
    await upgrade()
    expect(readJson(root, "package.json")).toEqual(JSON.parse(fresh["package.json"] ?? ""))
    expect((await upgrade()).due).toBe(false)
  })

  it("keeps what the user added, changed or removed, even with --force", async () => {
    recordEntry(root, ["devDependencies", "effect"], "4.0.0")
    editJson(root, "package.json", ["devDependencies", "effect"], "^4.1.0")
    editJson(root, "package.json", ["devDependencies", "mine"], "1.0.0")
    editJson(root, "package.json", ["scripts", "build"], "make")
    editJson(root, "package.json", ["scripts", "inspect"], undefined)
    const before = readText(root, "package.json")
    const { entries } = await upgrade({ force: true })
    expect(readText(root, "package.json")).toBe(before)
    expect(entries.kept).toMatchObject([{ key: "effect", current: "^4.1.0" }])
  })

  it("follows a package that the user moved to dependencies", async () => {
    const { effect } = readJson(root, "package.json").devDependencies
    recordEntry(root, ["devDependencies", "effect"], "4.0.0")
    editJson(root, "package.json", ["devDependencies", "effect"], undefined)
    editJson(root, "package.json", ["dependencies", "effect"], "4.0.0")
    await upgrade()
    const { dependencies, devDependencies } = readJson(root, "package.json")
    expect(dependencies).toEqual({ effect })
    expect(devDependencies).not.toHaveProperty("effect")
  })

  it("keeps Node's platform at Effect's version in a project that has it, until it is uninstalled", async () => {
    const platform = "@effect/platform-node"
    const installed = () => readJson(root, "package.json").devDependencies
    recordEntry(root, ["devDependencies", platform], "4.0.0")
    await upgrade()
    expect(installed()[platform]).toBe(installed().effect)
    expect((await upgrade()).due).toBe(false)

    editJson(root, "package.json", ["devDependencies", platform], undefined)
    expect(await upgrade()).toMatchObject({ due: false, entries: { kept: [] } })
    expect(installed()).not.toHaveProperty([platform])
  })

  it("keeps the file's byte order mark, tabs and line ends", async () => {
    const restyle = (text = "") => `\uFEFF${text.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`
    recordEntry(root, ["devDependencies", "effect"], "4.0.0")
    writeText(root, "package.json", restyle(readText(root, "package.json")))
    await upgrade()
    expect(readText(root, "package.json")).toBe(restyle(fresh["package.json"]))
  })
})

describe("another generator", () => {
  it("is nothing to upgrade from when only its version differs", async () => {
    editJson(root, MANIFEST_FILE, ["generator"], "0.0.1")
    expect((await upgrade()).due).toBe(false)
    await addSource()
  })

  it.each([
    ["generator", "999.0.0", /from a newer create-effect-mcp, 999\.0\.0/],
    ["generator", "next", /"next", is not a version/],
    ["features", ["telepathy"], /the feature "telepathy"/],
    ["format", 999, /format 999, from a newer/]
  ])("is refused when its %s is %j", async (key, value, message) => {
    ageFile(root, kitPaths(root)[0])
    editJson(root, MANIFEST_FILE, [key], value)
    const before = readTree(root)
    await expect(upgrade({ force: true })).rejects.toThrow(message)
    await expect(addSource()).rejects.toThrow(message)
    expect(readTree(root)).toEqual(before)
  })
})

describe("adding source", () => {
  it("waits for an upgrade, also one that keeps an edited file", async () => {
    const [path] = kitPaths(root)
    ageFile(root, path)
    editFile(root, path)
    await expect(addSource()).rejects.toThrow("needs a newer kit")
    await upgrade()
    await addSource()
  })

  it("does not wait for an edited kit, older settings or older dependencies", async () => {
    editFile(root, kitPaths(root)[0])
    ageFile(root, "tsconfig.json")
    recordEntry(root, ["devDependencies", "oxlint"], "1.0.0")
    expect((await addSource()).changes).toHaveLength(1)
  })

  it("is all that an older kit holds up", async () => {
    ageFile(root, kitPaths(root)[0])
    expect((await change(Plan.remove("README.md"))).changes).toHaveLength(1)
  })
})
