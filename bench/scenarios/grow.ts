import { readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { interleave, type Row, rows } from "../measure.ts"
import * as servers from "../servers.ts"
import { type Scenario, type Workbench, XMCP } from "../Workbench.ts"

type Timed = () => Promise<number>
type Contenders = { readonly ours: Timed } & Readonly<Record<string, Timed>>

const FLAGS = [
  "city City to look up",
  "limit:int=10 Most results",
  "units?:enum(metric,imperial) Units"
].flatMap((spec) => ["--param", spec])

/** One tool is added, and the others are copies of it, since 500 commands would take minutes. */
const projectWith = async (bench: Workbench, tools: number): Promise<string> => {
  const root = await bench.project("--template", "empty")
  await bench.cli(["add-tool", "lookup0", ...FLAGS, "--no-verify"], root)
  const read = (path: string) => readFileSync(join(root, path), "utf8")
  const manifest = JSON.parse(read("effect-mcp.json"))
  let index = read("src/tools/index.ts")
  for (let nth = 1; nth < tools; nth++) {
    const rename = (text: string) => text.replaceAll("ookup0", `ookup${nth}`)
    for (const path of ["src/tools/lookup0.ts", "test/tools/lookup0.test.ts"]) {
      bench.write(root, rename(path), rename(read(path)))
      manifest.generated[rename(path)] = manifest.generated[path]
    }
    index += rename('export { lookup0 } from "./lookup0.ts"\n')
  }
  bench.write(root, "src/tools/index.ts", index)
  bench.write(root, "effect-mcp.json", JSON.stringify(manifest, null, 2))
  return root
}

/** Each with the flags that it needs. */
const ITEMS = { resource: ["--uri", "notes://{+path}"], prompt: [], service: [], event: [] }

/** xmcp writes one file without parameters or a test. Beside our verified add, it also builds. */
export const grow: Scenario = async (bench) => {
  const xmcp = await bench.peerCommand("xmcp", ...XMCP)
  const results: Array<Row> = []
  const compare = async (measure: string, rounds: number, contenders: Contenders) =>
    results.push(...rows(measure, "ms", { ours: [], ...(await interleave(rounds, contenders)) }))

  for (const tools of [5, 500]) {
    const root = await projectWith(bench, tools)
    const peerRoot = await servers.xmcpProject(bench, tools)
    const removals: Array<number> = []
    const add = (kind: string, flags: ReadonlyArray<string>) => async () => {
      const millis = await bench.timed([`add-${kind}`, "added", ...flags], root)
      removals.push(await bench.timed(["remove", kind, "added", "--no-verify"], root))
      return millis
    }
    const create = (kind: string, andBuild: boolean) => async () => {
      const millis = await xmcp(["create", kind, "added"], peerRoot)
      const build = andBuild ? await xmcp(["build"], peerRoot) : 0
      rmSync(join(peerRoot, `src/${kind}s/added.ts`))
      return millis + build
    }

    await compare(`add-tool --no-verify, ${tools} tools`, 9, {
      ours: add("tool", [...FLAGS, "--no-verify"]),
      "xmcp create": create("tool", false)
    })
    await compare(`add-tool, verified, ${tools} tools`, 3, {
      ours: add("tool", FLAGS),
      "xmcp create and build": create("tool", true)
    })
    results.push(...rows(`remove --no-verify, ${tools} tools`, "ms", { ours: removals }))
    await compare(`list, ${tools} tools`, 3, { ours: () => bench.timed(["list"], root) })
    if (tools === 500) continue

    await bench.cli(["add-feature", "events", "--no-verify"], root)
    for (const [kind, flags] of Object.entries(ITEMS)) {
      await compare(`add-${kind} --no-verify`, 5, {
        ours: add(kind, [...flags, "--no-verify"]),
        ...((kind === "resource" || kind === "prompt") && { "xmcp create": create(kind, false) })
      })
    }
  }
  await compare("add-feature http, verified", 3, {
    ours: async () => bench.timed(["add-feature", "http"], await bench.project())
  })
  return results
}
