import { expect, it } from "vitest"
import {
  CHECKOUT,
  cli,
  makeProject,
  readText,
  runExamples,
  runScript,
  succeed
} from "../support/cli.ts"
import { codeBlocks } from "../support/markdown.ts"

it.skipIf(process.platform === "win32")("runs the examples of docs/grow.md", async () => {
  const blocks = codeBlocks(readText(CHECKOUT, "docs/grow.md"), "sh")
  const root = await makeProject()
  // One verification at the end stands for those of the single commands.
  const { stdout } = await runExamples(blocks, { cwd: root, noVerify: true })

  expect(stdout).toContain('"file": "src/tools/save-tree.ts"')
  await succeed(cli(["verify"], { cwd: root }))
  await runScript(root, "check")
})
