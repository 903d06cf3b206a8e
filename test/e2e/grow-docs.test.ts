import { expect, inject, it } from "vitest"
import { CHECKOUT, cli, exec, makeProject, readText, runScript, succeed } from "../support/cli.ts"

// One verification at the end stands for those of the single commands.
const PRELUDE = `set -e
create-effect-mcp() { [ "$1" = list ] || set -- "$@" --no-verify; "$NODE" "$BIN" "$@"; }
`

it.skipIf(process.platform === "win32")("runs the examples of docs/grow.md", async () => {
  const blocks = [...readText(CHECKOUT, "docs/grow.md").matchAll(/```sh\n(.*?)```/gs)].map(
    ([, code]) => code
  )
  const root = await makeProject()
  const env = { NODE: process.execPath, BIN: inject("bin") }
  const { stdout } = await succeed(
    exec("bash", ["-c", PRELUDE + blocks.join("")], { cwd: root, env })
  )

  expect(stdout).toContain('"file": "src/tools/save-tree.ts"')
  await succeed(cli(["verify"], { cwd: root }))
  await runScript(root, "check")
})
