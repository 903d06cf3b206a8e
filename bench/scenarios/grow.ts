import { readFileSync } from "node:fs"
import { join } from "node:path"
import { interleave, type Row, rows, time } from "../measure.ts"
import type { Scenario, Workbench } from "../Workbench.ts"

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

export const grow: Scenario = async (bench) => {
  const results: Array<Row> = []
  for (const tools of [5, 500]) {
    const root = await projectWith(bench, tools)
    const add =
      (...flags: Array<string>) =>
      async () => {
        const millis = await time(() => bench.cli(["add-tool", "added", ...FLAGS, ...flags], root))
        await bench.cli(["remove", "tool", "added", "--no-verify"], root)
        return millis
      }
    results.push(
      ...rows(
        `add-tool --no-verify, ${tools} tools`,
        "ms",
        await interleave(9, { ours: add("--no-verify") })
      ),
      ...rows(`add-tool, verified, ${tools} tools`, "ms", await interleave(3, { ours: add() }))
    )
  }
  return results
}
