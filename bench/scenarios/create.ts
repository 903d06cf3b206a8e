import { execa } from "execa"
import { copyFileSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { interleave, rows, time } from "../measure.ts"
import type { Scenario } from "../Workbench.ts"

export const create: Scenario = async (bench) => {
  const packageJson = join(await bench.project(), "package.json")
  const peer = join(await bench.peers("create-xmcp-app@0.2.1"), "node_modules/.bin/create-xmcp-app")
  const inNewFolder = (work: (cwd: string) => Promise<unknown>) => async () => {
    const cwd = bench.folder()
    const millis = await time(() => work(cwd))
    rmSync(cwd, { recursive: true })
    return millis
  }

  const whole = await interleave(3, {
    ours: inNewFolder((cwd) => bench.cli(["my-server", "--yes", "--pm", "npm"], cwd)),
    "its bare npm install": inNewFolder((cwd) => {
      copyFileSync(packageJson, join(cwd, "package.json"))
      return execa("npm", ["install"], { cwd })
    }),
    "create-xmcp-app and its build": inNewFolder(async (cwd) => {
      await execa(peer, ["my-server", "--yes", "--use-npm", "--stdio"], { cwd })
      await execa("npm", ["run", "build"], { cwd: join(cwd, "my-server") })
    })
  })
  const filesOnly = await interleave(15, {
    ours: inNewFolder((cwd) => bench.cli(["my-server", "--yes", "--no-install"], cwd)),
    "create-xmcp-app": inNewFolder((cwd) =>
      execa(peer, ["my-server", "--yes", "--use-npm", "--stdio", "--skip-install"], { cwd })
    )
  })
  return [
    ...rows("Command to verified server, npm, warm cache", "ms", whole),
    ...rows("Create with --no-install", "ms", filesOnly),
    { measure: "The packed CLI", unit: "kB", ours: statSync(bench.tarball).size / 1000 }
  ]
}
