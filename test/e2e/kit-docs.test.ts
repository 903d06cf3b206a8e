import { expect, it } from "vitest"
import { CHECKOUT, makeProject, readText, runScript, writeText } from "../support/cli.ts"
import { fileBlocks } from "../support/markdown.ts"

it("the examples of docs/kit.md and docs/testing.md pass a project's check and tests", async () => {
  const root = await makeProject("--template", "empty")
  const pages = readText(CHECKOUT, "docs/kit.md") + readText(CHECKOUT, "docs/testing.md")
  for (const [path, code] of fileBlocks(pages)) writeText(root, path, code)
  writeText(root, "src/tools/index.ts", 'export { counter } from "./counter.ts"\n')
  writeText(root, "src/resources/index.ts", 'export { planet } from "./planet.ts"\n')
  writeText(root, "src/prompts/index.ts", 'export { describeMoons } from "./describe-moons.ts"\n')

  await runScript(root, "check")
  expect((await runScript(root, "test")).stdout).toContain("test/tools/counter.test.ts")
})
