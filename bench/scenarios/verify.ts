import { readFileSync } from "node:fs"
import { join } from "node:path"
import { interleave, rows, time } from "../measure.ts"
import type { Scenario, Workbench } from "../Workbench.ts"

const TOOLS = 500

/** A project with the starter's tool served under many names. */
const large = async (bench: Workbench): Promise<string> => {
  const root = await bench.project()
  const source = readFileSync(join(root, "src/tools/current-time.ts"), "utf8")
  const lines = Array.from({ length: TOOLS }, (_, index) => {
    bench.write(
      root,
      `src/tools/tool-${index}.ts`,
      source.replaceAll('"current_time"', `"tool_${index}"`)
    )
    return `export { currentTime as tool${index} } from "./tool-${index}.ts"\n`
  })
  bench.write(root, "src/tools/index.ts", lines.join(""))
  return root
}

export const verify: Scenario = async (bench) => {
  const measure = async (name: string, root: string) => {
    await bench.build(root)
    const ours = () =>
      time(() => bench.cli(["verify", "--", process.execPath, "dist/main.js"], root))
    return rows(`verify -- COMMAND, ${name}`, "ms", await interleave(5, { ours }))
  }
  return [
    ...(await measure("starter", await bench.project())),
    ...(await measure(`${TOOLS} tools`, await large(bench)))
  ]
}
